-- What a site said of a page's version, so that a refresh can ask whether it has changed.
ALTER TABLE pages
    ADD COLUMN etag text NOT NULL DEFAULT '',
    ADD COLUMN last_modified text NOT NULL DEFAULT '';

-- The texts that a refresh replaced in pages. A rewind to an earlier step needs them.
CREATE TABLE replaced_pages (
    LIKE pages INCLUDING DEFAULTS,
    replaced_at integer NOT NULL,  -- the step
    PRIMARY KEY (thread_id, url, replaced_at),
    FOREIGN KEY (thread_id) REFERENCES runs ON DELETE CASCADE
);
ALTER TABLE replaced_pages ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_thread ON replaced_pages
    USING (thread_id = substr(current_user, 10)::text COLLATE "default" AND starts_with(current_user, 'research_'));
