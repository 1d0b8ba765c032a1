PRAGMA user_version = 4;
BEGIN TRANSACTION;
CREATE TABLE calls (problem INTEGER, tool TEXT, sample INTEGER, prompt TEXT,
    reply TEXT NOT NULL, ending TEXT NOT NULL, model_calls INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL, tokens TEXT,
    PRIMARY KEY (problem, tool, sample, prompt));
INSERT INTO "calls" VALUES(1,'cot',0,'ab4d7f28b08285e5b547 6d6b66939ba85bfe02f6','Therefore, the final answer is 5.','complete',1,100,10,'[["3", -0.25]]');
INSERT INTO "calls" VALUES(2,'cot',0,'ab4d7f28b08285e5b547 6b09a61e99d3019c3d23','Therefore, the final answer is 3.','complete',1,100,10,'[["3", -0.25]]');
INSERT INTO "calls" VALUES(1,'cot',1,'ab4d7f28b08285e5b547 6d6b66939ba85bfe02f6','Therefore, the final answer is 5.','complete',1,100,10,'[["3", -0.25]]');
INSERT INTO "calls" VALUES(2,'cot',1,'ab4d7f28b08285e5b547 6b09a61e99d3019c3d23','Therefore, the final answer is 3.','complete',1,100,10,'[["3", -0.25]]');
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('limit','null');
INSERT INTO "facts" VALUES('priority','"code"');
INSERT INTO "facts" VALUES('min_agreement','1');
INSERT INTO "facts" VALUES('min_confidence','0.0');
INSERT INTO "facts" VALUES('target_confidence','0.9');
INSERT INTO "facts" VALUES('paper_table','false');
INSERT INTO "facts" VALUES('baseline','null');
INSERT INTO "facts" VALUES('profile','{"version": 1, "fitted_on": "nothing", "conditions": {"models": {"math": {"model": "scripted", "extra_body": {}}, "code": {"model": "scripted", "extra_body": {}}, "cot": {"model": "scripted", "extra_body": {}}}, "stronger": null, "prompts": "0d864a154399aafa", "shots": 0, "temperature": 0.0, "as_published": false}, "weights": {"none": 1.0, "cot: first": 3.0, "code: first": 1.0, "math: first": 0.5, "cot: repeat": 1.0, "stronger cot: first": 8.0}, "usual_doubt": {"cot: first": 0.5}, "opening": ["code", "cot"], "calls": {"math: first": {"settles": 0.005, "cost": 1.0, "times": 1}, "cot: repeat": {"settles": 0.1, "cost": 1.0, "times": 2}, "stronger cot: first": {"settles": 0.3, "cost": 4.0, "times": 1}}}');
INSERT INTO "facts" VALUES('stronger','null');
INSERT INTO "facts" VALUES('in_reserve','[]');
INSERT INTO "facts" VALUES('settings','{"model": {"cot": "scripted"}, "base_url": {"cot": "http://127.0.0.1:45459/v1"}, "extra_body": {"cot": {}}, "tools": ["cot"], "shots": 0, "strategy": "adaptive", "temperature": 0.0, "seed": null, "max_tokens": null, "prompts": "0d864a154399aafa", "max_calls": 8, "min_agreement": 1, "profile": "8587d80ae8b1234e", "file_sha256": "6ff33432a33a53b49104367dcc4a89ee60b6ebf06cad579ae371f207fc7bfd69", "scored": true, "question_column": null, "answer_column": null, "sheet": null, "encoding": null, "decimal": null, "key_form": null}');
INSERT INTO "facts" VALUES('file','"in.csv"');
INSERT INTO "facts" VALUES('mathvote','"0.1.0"');
INSERT INTO "facts" VALUES('failures','{"3": 1}');
CREATE TABLE messages (digest TEXT PRIMARY KEY, role TEXT NOT NULL, content TEXT NOT NULL);
INSERT INTO "messages" VALUES('ab4d7f28b08285e5b547','system','Solve the math problem step by step, with one step on each line. Mind exactly what is asked, and which way each change or comparison goes. A number may be given that is not needed. Answer in the unit that the question asks for. If it is no math problem, or a needed fact is not given, say which, and end with: This cannot be answered. Otherwise end with: The answer is ..., and its unit.');
INSERT INTO "messages" VALUES('6d6b66939ba85bfe02f6','user','What is 2 and 3?');
INSERT INTO "messages" VALUES('6b09a61e99d3019c3d23','user','What is 1 and 2?');
CREATE TABLE problems (number INTEGER PRIMARY KEY, line INTEGER NOT NULL,
    question TEXT NOT NULL, expected TEXT, details TEXT);
INSERT INTO "problems" VALUES(1,2,'What is 2 and 3?','["exact", "5", null, "10/2"]','{"columns": {"level": "a"}}');
INSERT INTO "problems" VALUES(2,3,'What is 1 and 2?','["exact","4",null,null]','{"columns": {"level": "b"}}');
INSERT INTO "problems" VALUES(3,4,'What is 3 and 4?','["exact","7",null,null]','{"columns": {"level": "a"}}');
CREATE TABLE solutions (problem INTEGER, variant TEXT, seconds REAL NOT NULL,
    attempts TEXT NOT NULL, equal TEXT NOT NULL, prompts TEXT, verdict TEXT, stale INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (problem, variant));
INSERT INTO "solutions" VALUES(1,'main',8.40344926999932795297e-01,'[{"tool": "cot", "value": {"kind": "exact", "written": "5", "unit": null}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 5."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.0291422599998441, "model": "scripted", "escalated": false, "surprisal": 0.25}, {"tool": "cot", "value": {"kind": "exact", "written": "5", "unit": null}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 5."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.003046981000352389, "model": "scripted", "escalated": false, "surprisal": 0.25}]','[]','0d864a154399aafa','{"confidence": 0.953, "usage_by_model": {"scripted": {"model_calls": 2, "prompt_tokens": 200, "completion_tokens": 20}}, "candidates": [{"value": {"kind": "exact", "written": "5", "unit": null}, "tools": ["cot", "cot"]}]}',0);
INSERT INTO "solutions" VALUES(2,'main',8.41030384000077901873e-01,'[{"tool": "cot", "value": {"kind": "exact", "written": "3", "unit": null}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 3."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.013756046999787941, "model": "scripted", "escalated": false, "surprisal": 0.25}, {"tool": "cot", "value": {"kind": "exact", "written": "3", "unit": null}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 3."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.0026096929996128893, "model": "scripted", "escalated": false, "surprisal": 0.25}]','[]','0d864a154399aafa','{"confidence": 0.953, "usage_by_model": {"scripted": {"model_calls": 2, "prompt_tokens": 200, "completion_tokens": 20}}, "candidates": [{"value": {"kind": "exact", "written": "3", "unit": null}, "tools": ["cot", "cot"]}]}',0);
CREATE INDEX calls_by_prompt ON calls (prompt);
COMMIT;
