-- Counts the runners' writes. A runner that finds fewer than it made knows that Postgres has lost commits.
ALTER TABLE holders ADD COLUMN commits bigint NOT NULL DEFAULT 0;

-- Webhook messages that are not yet delivered. They outlive their task, so nothing refers to runs.
-- Only the operator can read this.
CREATE TABLE outbox (
    id           text NOT NULL,   -- the webhook-id header
    installation text NOT NULL,
    task_uid     text NOT NULL,
    profile      text NOT NULL,
    payload      text NOT NULL,
    notification jsonb NOT NULL,  -- as in status.notifications
    PRIMARY KEY (task_uid, id)
);
