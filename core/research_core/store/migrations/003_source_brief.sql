-- The brief that a fork's source had when it was copied. When the fork's own spec is edited, its brief
-- is made again from the two, and by then the source may have changed or gone.
ALTER TABLE runs ADD COLUMN source_brief jsonb;
