PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE calls (problem INTEGER, tool TEXT, sample INTEGER, prompt TEXT,
    reply TEXT NOT NULL, ending TEXT NOT NULL, model_calls INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL,
    PRIMARY KEY (problem, tool, sample, prompt));
INSERT INTO "calls" VALUES(1,'code',0,'b5dd9bdec6849cc7a922 de6f91625f47d6cb9bb5','result = 12 ** 0.5','complete',1,100,10);
INSERT INTO "calls" VALUES(1,'cot',0,'0be3d02b98ffc9f1cd8d de6f91625f47d6cb9bb5','\boxed{\sqrt{12}}','complete',1,100,10);
INSERT INTO "calls" VALUES(2,'code',0,'b5dd9bdec6849cc7a922 6b09a61e99d3019c3d23','result = 1 / 0','complete',1,100,10);
INSERT INTO "calls" VALUES(2,'cot',0,'0be3d02b98ffc9f1cd8d 6b09a61e99d3019c3d23','Therefore, the final answer is 3.','complete',1,100,10);
INSERT INTO "calls" VALUES(2,'code',1,'b5dd9bdec6849cc7a922 6b09a61e99d3019c3d23 3c73beffea0b6ff32bb7 027834b4eb776db8fc7a','result = 1 / 0','complete',1,100,10);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('limit','null');
INSERT INTO "facts" VALUES('priority','"code"');
INSERT INTO "facts" VALUES('paper_table','false');
INSERT INTO "facts" VALUES('min_agreement','1');
INSERT INTO "facts" VALUES('settings','{"model": {"code": "scripted", "cot": "scripted"}, "base_url": {"code": "http://127.0.0.1:46207/v1", "cot": "http://127.0.0.1:46207/v1"}, "extra_body": {"code": {}, "cot": {}}, "tools": ["code", "cot"], "shots": 0, "strategy": "adaptive", "temperature": 0.0, "seed": null, "max_tokens": null, "prompts": "0916a2655d939f3f", "max_calls": 3, "min_agreement": 1, "file_sha256": "ea2821e54b54848fccf81a9f7372d070eb6a71f874f7b9d5c9f4e164c771152f", "scored": true, "question_column": null, "answer_column": null, "sheet": null, "encoding": null, "decimal": null}');
INSERT INTO "facts" VALUES('file','"in.csv"');
INSERT INTO "facts" VALUES('mathvote','"0.1.0"');
CREATE TABLE messages (digest TEXT PRIMARY KEY, role TEXT NOT NULL, content TEXT NOT NULL);
INSERT INTO "messages" VALUES('b5dd9bdec6849cc7a922','system','Solve the math problem with Python. Write a function math_tool that returns the answer, with the numbers that matter as default arguments. End with result = math_tool(). Reply with code only. If it is no math problem, or a needed fact is missing, reply: This cannot be answered.');
INSERT INTO "messages" VALUES('de6f91625f47d6cb9bb5','user','What is the root of 12?');
INSERT INTO "messages" VALUES('0be3d02b98ffc9f1cd8d','system','Solve the math problem step by step, briefly. If it is no math problem, or a needed fact is missing, reply: This cannot be answered. Otherwise end with: Therefore, the final answer is ...');
INSERT INTO "messages" VALUES('6b09a61e99d3019c3d23','user','What is 1 and 2?');
INSERT INTO "messages" VALUES('3c73beffea0b6ff32bb7','assistant','result = 1 / 0');
INSERT INTO "messages" VALUES('027834b4eb776db8fc7a','user','That failed: ZeroDivisionError: division by zero (line 1: result = 1 / 0)
Solve the same problem again, in the same format, without that fault.');
CREATE TABLE problems (number INTEGER PRIMARY KEY, line INTEGER NOT NULL,
    question TEXT NOT NULL, expected TEXT);
INSERT INTO "problems" VALUES(1,2,'What is the root of 12?','["text", "2\\sqrt{3}"]');
INSERT INTO "problems" VALUES(2,3,'What is 1 and 2?','["exact", "4"]');
INSERT INTO "problems" VALUES(3,4,'What is 3 and 4?','["exact", "7"]');
CREATE TABLE solutions (problem INTEGER, variant TEXT, seconds REAL NOT NULL,
    attempts TEXT NOT NULL, equal TEXT NOT NULL, PRIMARY KEY (problem, variant));
INSERT INTO "solutions" VALUES(1,'main',4.79485009399991213285e+00,'[{"tool": "code", "value": {"kind": "decimal", "written": "3.46410161514"}, "cause": null, "error": null, "work": [{"label": "program", "text": "result = 12 ** 0.5"}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 2.0980840449999505}, {"tool": "cot", "value": {"kind": "text", "written": "\\sqrt{12}"}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "\\boxed{\\sqrt{12}}"}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.050958454000010533}]','[[["decimal", "3.46410161514"], ["text", "2\\sqrt{3}"]], [["decimal", "3.46410161514"], ["text", "\\sqrt{12}"]], [["text", "2\\sqrt{3}"], ["text", "\\sqrt{12}"]]]');
INSERT INTO "solutions" VALUES(2,'main',4.09322770001381286419e-02,'[{"tool": "code", "value": null, "cause": "program", "error": "ZeroDivisionError: division by zero (line 1: result = 1 / 0)", "work": [{"label": "program", "text": "result = 1 / 0"}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.024098958999957176}, {"tool": "code", "value": null, "cause": "program", "error": "ZeroDivisionError: division by zero (line 1: result = 1 / 0)", "work": [{"label": "repair of", "text": "ZeroDivisionError: division by zero (line 1: result = 1 / 0)"}, {"label": "program", "text": "result = 1 / 0"}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.014473852000037368}, {"tool": "cot", "value": {"kind": "exact", "written": "3"}, "cause": null, "error": null, "work": [{"label": "reasoning", "text": "Therefore, the final answer is 3."}], "usage": {"model_calls": 1, "prompt_tokens": 100, "completion_tokens": 10}, "seconds": 0.014272525000023961}]','[]');
COMMIT;
