-- Where each page, sheet or slide begins in the text: [[offset, "page 2"], ...].
ALTER TABLE pages ADD COLUMN places jsonb NOT NULL DEFAULT '[]';

-- The operator looks these up without reading the rest of a transcript.
CREATE INDEX transcript_sources ON transcript (thread_id, step) WHERE kind IN ('file', 'problems');
