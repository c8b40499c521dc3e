-- Whose a thread is and what it may do. A runner can read its row and never change it.
CREATE TABLE runs (
    thread_id       text PRIMARY KEY,
    installation    text,                       -- NULL for a local run
    namespace       text NOT NULL,
    name            text NOT NULL,
    labels          jsonb NOT NULL,
    profile         text NOT NULL,
    deletion_policy text NOT NULL,
    brief           jsonb NOT NULL,             -- prompt, depth, outline and sources
    budget          jsonb NOT NULL,
    approval        text NOT NULL,
    epoch           integer NOT NULL DEFAULT 0, -- the highest that has been given out
    forked_from     text,
    orphaned_at     timestamptz,                -- when the sweeper first found the task gone
    created_at      timestamptz NOT NULL DEFAULT now()
);

-- Who writes the thread now. Every write locks this row, so a takeover waits for it or excludes it.
CREATE TABLE holders (
    thread_id       text PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    epoch           integer NOT NULL DEFAULT 0,
    held            boolean NOT NULL DEFAULT false,
    heartbeat       timestamptz NOT NULL DEFAULT now(),
    seconds         numeric(12, 3) NOT NULL DEFAULT 0 CHECK (seconds BETWEEN 0 AND 999999999),
    waiting         text CHECK (length(waiting) <= 1000),  -- what the runner is waiting for
    failure_reason  text CHECK (length(failure_reason) <= 100),
    failure_message text CHECK (length(failure_message) <= 1000)
);

-- The layout that langgraph-checkpoint-postgres 3.2 reads and writes, tied to runs.
CREATE TABLE checkpoint_migrations (v integer PRIMARY KEY);
INSERT INTO checkpoint_migrations SELECT generate_series(0, 9);

CREATE TABLE checkpoints (
    thread_id            text NOT NULL REFERENCES runs ON DELETE CASCADE,
    checkpoint_ns        text NOT NULL DEFAULT '',
    checkpoint_id        text NOT NULL,
    parent_checkpoint_id text,
    type                 text,
    checkpoint           jsonb NOT NULL,
    metadata             jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id)
);

CREATE TABLE checkpoint_blobs (
    thread_id     text NOT NULL REFERENCES runs ON DELETE CASCADE,
    checkpoint_ns text NOT NULL DEFAULT '',
    channel       text NOT NULL,
    version       text NOT NULL,
    type          text NOT NULL,
    blob          bytea,
    PRIMARY KEY (thread_id, checkpoint_ns, channel, version)
);

CREATE TABLE checkpoint_writes (
    thread_id     text NOT NULL REFERENCES runs ON DELETE CASCADE,
    checkpoint_ns text NOT NULL DEFAULT '',
    checkpoint_id text NOT NULL,
    task_id       text NOT NULL,
    idx           integer NOT NULL,
    channel       text NOT NULL,
    type          text,
    blob          bytea NOT NULL,
    task_path     text NOT NULL DEFAULT '',
    PRIMARY KEY (thread_id, checkpoint_ns, checkpoint_id, task_id, idx)
);

-- The result of every model, search and fetch call. A step that runs again finds its results here.
-- Rows with step <= N belong to the checkpoint whose metadata has step N.
CREATE TABLE transcript (
    thread_id  text NOT NULL REFERENCES runs ON DELETE CASCADE,
    step       integer NOT NULL,
    slot       integer NOT NULL,  -- orders the calls of one step
    kind       text NOT NULL,
    summary    text NOT NULL CHECK (length(summary) <= 300),
    tokens     bigint NOT NULL DEFAULT 0,
    body       jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (thread_id, step, slot)
);
CREATE INDEX transcript_plans ON transcript (thread_id, step) WHERE kind IN ('question', 'plan');

CREATE TABLE pages (
    thread_id  text NOT NULL REFERENCES runs ON DELETE CASCADE,
    url        text NOT NULL,
    step       integer NOT NULL,
    title      text NOT NULL,
    text       text NOT NULL,
    links      text[] NOT NULL,
    sha256     text NOT NULL,
    fetched_at timestamptz NOT NULL,
    PRIMARY KEY (thread_id, url)
);
CREATE INDEX pages_in_order ON pages (thread_id, step);

-- A model call is reserved before it is sent. One that was killed keeps its reservation for good.
CREATE TABLE ledger (
    thread_id     text NOT NULL REFERENCES runs ON DELETE CASCADE,
    epoch         integer NOT NULL,
    call          integer NOT NULL,
    purpose       text NOT NULL,
    steps         smallint NOT NULL CHECK (steps IN (0, 1)),
    input_tokens  integer NOT NULL CHECK (input_tokens >= 0),
    output_tokens integer NOT NULL CHECK (output_tokens >= 0),
    cost          numeric(24, 12) NOT NULL CHECK (cost BETWEEN 0 AND 999999999999),
    estimated     boolean NOT NULL DEFAULT true,
    settled       boolean NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (thread_id, epoch, call)
);

CREATE TABLE reports (
    thread_id  text PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    markdown   text NOT NULL,
    evidence   text NOT NULL,  -- evidence.json
    reason     text NOT NULL CHECK (length(reason) <= 100),  -- anything but ReportReady is Partial
    message    text NOT NULL CHECK (length(message) <= 1000),
    budget     jsonb NOT NULL, -- in force when it was written
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A task whose runners hold a login, until it is revoked. Only the operator can read this.
CREATE TABLE logins (
    thread_id text PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    salt      uuid NOT NULL DEFAULT gen_random_uuid()
);

-- A task's role is named research_<thread id>. The tables' owner is not bound by these policies.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY['runs', 'holders', 'checkpoints', 'checkpoint_blobs', 'checkpoint_writes',
                                'transcript', 'pages', 'ledger', 'reports'] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY own_thread ON %I USING (thread_id = substr(current_user, 10)::text '
                       'COLLATE "default" AND starts_with(current_user, ''research_''))', name);
    END LOOP;
END $$;
CREATE POLICY settle_once ON ledger AS RESTRICTIVE FOR UPDATE USING (NOT settled) WITH CHECK (true);
