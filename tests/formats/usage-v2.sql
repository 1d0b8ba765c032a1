PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE usage (day TEXT, tenant TEXT, key TEXT, model TEXT, requests INTEGER NOT NULL, model_calls INTEGER NOT NULL, prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, estimated_tokens INTEGER NOT NULL, last_used INTEGER NOT NULL, runs INTEGER NOT NULL DEFAULT 0, cpu_milliseconds INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (day, tenant, key, model));
INSERT INTO "usage" VALUES('2026-12-29','physics','0a1b2c3d','sandbox',0,0,0,0,0,1798520841,2,35);
COMMIT;
