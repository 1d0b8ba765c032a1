PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE calls (problem INTEGER, tool TEXT, sample INTEGER, prompt TEXT,
    reply TEXT NOT NULL, ending TEXT NOT NULL, model_calls INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL,
    PRIMARY KEY (problem, tool, sample, prompt));
INSERT INTO "calls" VALUES(1,'cot',0,'1334fe0bfa0faff27225 14c8e604d36abc3d15a2','The answer is 50 cm.','complete',1,100,10);
INSERT INTO "calls" VALUES(2,'cot',0,'1334fe0bfa0faff27225 6b09a61e99d3019c3d23','Therefore, the final answer is 3.','complete',1,100,10);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('limit','null');
INSERT INTO "facts" VALUES('priority','"code"');
INSERT INTO "facts" VALUES('paper_table','false');
INSERT INTO "facts" VALUES('min_agreement','1');
INSERT INTO "facts" VALUES('settings','{"model": {"cot": "scripted"}, "base_url": {"cot": "http://127.0.0.1:37617/v1"}, "extra_body": {"cot": {}}, "tools": ["cot"], "shots": 0, "strategy": "adaptive", "temperature": 0.0, "seed": null, "max_tokens": null, "prompts": "f3e9f7404293662f", "max_calls": 8, "min_agreement": 1, "file_sha256": "3e5f890b5bdc4609bb644813ac38cce9aac9da3e2688f525dd0b8ec7214f97ed", "scored": true, "question_column": null, "answer_column": null, "sheet": null, "encoding": null, "decimal": null, "key_form": null}');
INSERT INTO "facts" VALUES('file','"in.csv"');
INSERT INTO "facts" VALUES('mathvote','"0.1.0"');
INSERT INTO "facts" VALUES('failures','{"3": 1}');
CREATE TABLE messages (digest TEXT PRIMARY KEY, role TEXT NOT NULL, content TEXT NOT NULL);
INSERT INTO "messages" VALUES('1334fe0bfa0faff27225','system','Solve the math problem step by step, briefly. Answer in the unit that the question asks for. If it is no math problem, or a needed fact is missing, reply: This cannot be answered. Otherwise end with: Therefore, the final answer is ..., and its unit if it has one.');
INSERT INTO "messages" VALUES('14c8e604d36abc3d15a2','user','How long is it?');
INSERT INTO "messages" VALUES('6b09a61e99d3019c3d23','user','What is 1 and 2?');
CREATE TABLE problems (number INTEGER PRIMARY KEY, line INTEGER NOT NULL,
    question TEXT NOT NULL, expected TEXT);
INSERT INTO "problems" VALUES(1,2,'How long is it?','["decimal", "0.5", "m"]');
INSERT INTO "problems" VALUES(2,3,'What is 1 and 2?','["exact", "4", null]');
INSERT INTO "problems" VALUES(3,4,'What is 3 and 4?','["exact", "7", null]');
CREATE TABLE solutions (problem INTEGER, variant TEXT, seconds REAL NOT NULL,
    attempts TEXT NOT NULL, equal TEXT NOT NULL, prompts TEXT, PRIMARY KEY (problem, variant));
INSERT INTO "solutions" VALUES(1,'main',2.0330770270002176403e+00,'[{"tool": "cot", "value": {"kind": "exact", "written": "50", "unit": "cm"}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "The answer is 50 cm."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.0955204980000417}]','[]','f3e9f7404293662f');
INSERT INTO "solutions" VALUES(2,'main',6.98800307999590586405e-01,'[{"tool": "cot", "value": {"kind": "exact", "written": "3", "unit": null}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 3."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.020692733000032604}]','[]','f3e9f7404293662f');
COMMIT;
