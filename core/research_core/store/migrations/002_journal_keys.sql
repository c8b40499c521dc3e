-- First, since a runner of the last release may be at work, and locks this table before the others.
ALTER TABLE holders
    -- What the thread's runners have found out about their servers, such as a model's real context size.
    ADD COLUMN learned jsonb NOT NULL DEFAULT '{}' CHECK (pg_column_size(learned) <= 65536);

ALTER TABLE pages
    ADD COLUMN published_at date,
    ADD COLUMN truncated boolean NOT NULL DEFAULT false;

ALTER TABLE transcript
    ADD COLUMN version smallint NOT NULL DEFAULT 1,  -- the format of the body
    ADD COLUMN key text;  -- names the work that gave this row, within its step; NULL in version 1
