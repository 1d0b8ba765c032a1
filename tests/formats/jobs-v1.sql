-- A job store whose server was killed: one job done, one halfway and one not yet read.
-- Its times of expiry are moved far ahead.
BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('04acdabc-5fe6-4beb-8bd7-66ca39bfebb1','1',1798611941000,1798611941000,'mathvote');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE mathvote_file_pieces (
	file_id TEXT NOT NULL, 
	start BIGINT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (file_id, start), 
	FOREIGN KEY(file_id) REFERENCES mathvote_files (id) ON DELETE CASCADE
);
INSERT INTO "mathvote_file_pieces" VALUES('file-0663d3f9dc5202152e56b5d647a4fad5',0,X'7B22637573746F6D5F6964223A2022726F772D30222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A20223020616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D');
INSERT INTO "mathvote_file_pieces" VALUES('file-0663d3f9f44a3e4bcbf407e3e6c5dcff',0,X'7B226964223A202262617463685F7265715F30363633643366396465363032376237353462326162356634653164386239362D31222C2022637573746F6D5F6964223A2022726F772D30222C2022726573706F6E7365223A207B227374617475735F636F6465223A203230302C2022726571756573745F6964223A202262617463685F30363633643366396465363032376237353462326162356634653164386239362D31222C2022626F6479223A207B22646973706C6179223A202231222C2022636F6E666964656E6365223A206E756C6C2C20226465636973696F6E223A202273696E676C65222C2022756E616E7377657261626C65223A206E756C6C2C2022756E616E7377657261626C655F64657461696C223A206E756C6C2C20226578706C616E6174696F6E223A206E756C6C2C202263616E64696461746573223A205B7B2276616C7565223A207B226B696E64223A20226578616374222C20227772697474656E223A202231222C2022756E6974223A206E756C6C2C20227370656C6C696E67223A206E756C6C7D2C2022746F6F6C73223A205B22636F74225D2C2022616E73776572223A202231222C2022756E6974223A206E756C6C7D5D2C2022617474656D707473223A205B7B22746F6F6C223A2022636F74222C202276616C7565223A207B226B696E64223A20226578616374222C20227772697474656E223A202231222C2022756E6974223A206E756C6C2C20227370656C6C696E67223A206E756C6C7D2C20226361757365223A206E756C6C2C20226572726F72223A206E756C6C2C20226465636C696E6564223A2066616C73652C2022776F726B223A205B7B226C6162656C223A2022726561736F6E696E67222C202274657874223A20225468657265666F72652C207468652066696E616C20616E7377657220697320312E227D5D2C20227573616765223A207B226D6F64656C5F63616C6C73223A20312C202270726F6D70745F746F6B656E73223A203130302C2022636F6D706C6574696F6E5F746F6B656E73223A2031307D2C20227365636F6E6473223A20302E3035342C20226D6F64656C223A20227363726970746564222C2022657363616C61746564223A2066616C73652C202273757270726973616C223A206E756C6C2C2022616E73776572223A202231222C2022756E6974223A206E756C6C7D5D2C202275736167655F62795F6D6F64656C223A207B227363726970746564223A207B226D6F64656C5F63616C6C73223A20312C202270726F6D70745F746F6B656E73223A203130302C2022636F6D706C6574696F6E5F746F6B656E73223A2031307D7D2C20227365636F6E6473223A20302E3036312C2022726571756573745F6964223A202262617463685F30363633643366396465363032376237353462326162356634653164386239362D31222C2022616E73776572223A202231222C2022756E6974223A206E756C6C2C20226E756D626572223A20312E302C202261677265656D656E74223A20312C20227573616765223A207B226D6F64656C5F63616C6C73223A20312C202270726F6D70745F746F6B656E73223A203130302C2022636F6D706C6574696F6E5F746F6B656E73223A2031307D7D7D2C20226572726F72223A206E756C6C7D0A');
INSERT INTO "mathvote_file_pieces" VALUES('file-0663d3f9f58d9699f48a64cab32af6a8',0,X'7B22637573746F6D5F6964223A2022726F772D313030222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303020616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313031222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303120616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D7D7D7D0A7B22637573746F6D5F6964223A2022726F772D313032222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303220616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313033222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303320616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313034222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303420616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313035222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303520616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313036222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303620616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313037222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303720616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313038222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303820616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D313039222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202231303920616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D');
INSERT INTO "mathvote_file_pieces" VALUES('file-0663d3fa0a01830a20dd8a63c3fdaf07',0,X'7B22637573746F6D5F6964223A2022726F772D323030222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202232303020616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D0A7B22637573746F6D5F6964223A2022726F772D323031222C20226D6574686F64223A2022504F5354222C202275726C223A20222F76312F736F6C7665222C2022626F6479223A207B227175657374696F6E223A202232303120616E642031222C20226F7074696F6E73223A207B22746F6F6C73223A205B22636F74225D2C20226D61785F63616C6C73223A20317D7D7D');
CREATE TABLE mathvote_files (
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	name TEXT NOT NULL, 
	purpose TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	is_whole BOOLEAN NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mathvote_files" VALUES('file-0663d3f9dc5202152e56b5d647a4fad5','anonymous','in.jsonl','batch',140,1798611941,9000000000,1);
INSERT INTO "mathvote_files" VALUES('file-0663d3f9f44a3e4bcbf407e3e6c5dcff','anonymous','batch_0663d3f9de6027b754b2ab5f4e1d8b96_output.jsonl','batch_output',1194,1798611943,9000000000,1);
INSERT INTO "mathvote_files" VALUES('file-0663d3f9f58d9699f48a64cab32af6a8','anonymous','in.jsonl','batch',1433,1798611943,9000000000,1);
INSERT INTO "mathvote_files" VALUES('file-0663d3fa0a01830a20dd8a63c3fdaf07','anonymous','in.jsonl','batch',289,1798611944,9000000000,1);
CREATE TABLE mathvote_format (
	version INTEGER NOT NULL
);
INSERT INTO "mathvote_format" VALUES(1);
CREATE TABLE mathvote_job_replies (
	job_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	call TEXT NOT NULL, 
	reply TEXT NOT NULL, 
	PRIMARY KEY (job_id, number, call), 
	FOREIGN KEY(job_id) REFERENCES mathvote_jobs (id) ON DELETE CASCADE
);
INSERT INTO "mathvote_job_replies" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',2,'6202faefd874f57c4dff','{"text":"Let me think.","ending":"complete","tokens":null,"is_estimate":false,"usage":{"model_calls":1,"prompt_tokens":100,"completion_tokens":10}}');
CREATE TABLE mathvote_job_rows (
	job_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	line INTEGER NOT NULL, 
	url TEXT NOT NULL, 
	custom_id TEXT, 
	body TEXT, 
	result TEXT, 
	PRIMARY KEY (job_id, number), 
	FOREIGN KEY(job_id) REFERENCES mathvote_jobs (id) ON DELETE CASCADE
);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',1,1,'/v1/solve','"row-100"','{"question":"100 and 1","options":{"tools":["cot"],"max_calls":1}}','{"status_code":200,"body":{"display":"101","confidence":null,"decision":"single","unanswerable":null,"unanswerable_detail":null,"explanation":null,"candidates":[{"value":{"kind":"exact","written":"101","unit":null,"spelling":null},"tools":["cot"],"answer":"101","unit":null}],"attempts":[{"tool":"cot","value":{"kind":"exact","written":"101","unit":null,"spelling":null},"cause":null,"error":null,"declined":false,"work":[{"label":"reasoning","text":"Therefore, the final answer is 101."}],"usage":{"model_calls":1,"prompt_tokens":100,"completion_tokens":10},"seconds":0.054,"model":"scripted","escalated":false,"surprisal":null,"answer":"101","unit":null}],"usage_by_model":{"scripted":{"model_calls":1,"prompt_tokens":100,"completion_tokens":10}},"seconds":0.056,"request_id":"batch_0663d3f9f5de725ec334c5dec5b72214-1","answer":"101","unit":null,"number":101.0,"agreement":1,"usage":{"model_calls":1,"prompt_tokens":100,"completion_tokens":10}},"fault_code":null,"fault":null,"input_tokens":100,"output_tokens":10}');
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',2,2,'/v1/solve','"row-101"','{"question":"101 and 1","options":{"tools":["cot"]}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',3,3,'/v1/solve','"row-102"','{"question":"102 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',4,4,'/v1/solve','"row-103"','{"question":"103 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',5,5,'/v1/solve','"row-104"','{"question":"104 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',6,6,'/v1/solve','"row-105"','{"question":"105 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',7,7,'/v1/solve','"row-106"','{"question":"106 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',8,8,'/v1/solve','"row-107"','{"question":"107 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',9,9,'/v1/solve','"row-108"','{"question":"108 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
INSERT INTO "mathvote_job_rows" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214',10,10,'/v1/solve','"row-109"','{"question":"109 and 1","options":{"tools":["cot"],"max_calls":1}}',NULL);
CREATE TABLE mathvote_jobs (
	id TEXT NOT NULL, 
	tenant TEXT NOT NULL, 
	key_id TEXT NOT NULL, 
	endpoint TEXT NOT NULL, 
	input_file_id TEXT NOT NULL, 
	filename TEXT NOT NULL, 
	completion_window TEXT NOT NULL, 
	status TEXT NOT NULL, 
	ending TEXT, 
	output_file_id TEXT, 
	error_file_id TEXT, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	kept_seconds BIGINT NOT NULL, 
	size BIGINT NOT NULL, 
	total BIGINT NOT NULL, 
	completed BIGINT NOT NULL, 
	failed BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	forget_at BIGINT, 
	worksheet TEXT, 
	metadata TEXT, 
	reached TEXT, 
	errors TEXT, 
	warnings TEXT, 
	waiting TEXT, 
	tally TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "mathvote_jobs" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96','anonymous','','/v1/solve','file-0663d3f9dc5202152e56b5d647a4fad5','in.jsonl','24h','completed','completed','file-0663d3f9f44a3e4bcbf407e3e6c5dcff',NULL,1798611941,9000000000,2592000,0,1,1,0,100,10,9000000000,NULL,NULL,'{"in_progress":1798611942,"finalizing":1798611942,"completed":1798611943}','[]','[]',NULL,NULL);
INSERT INTO "mathvote_jobs" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214','anonymous','','/v1/solve','file-0663d3f9f58d9699f48a64cab32af6a8','in.jsonl','24h','in_progress',NULL,NULL,NULL,1798611943,9000000000,2592000,1433,10,1,0,100,10,NULL,NULL,NULL,'{"in_progress":1798611943}','[]','[]',NULL,NULL);
INSERT INTO "mathvote_jobs" VALUES('batch_0663d3fa0b05fb309e9715b26f723abd','anonymous','','/v1/solve','file-0663d3fa0a01830a20dd8a63c3fdaf07','in.jsonl','24h','validating',NULL,NULL,NULL,1798611944,9000000000,2592000,289,0,0,0,0,0,NULL,NULL,NULL,'{}','[]','[]',NULL,NULL);
CREATE TABLE mathvote_replicas (
	id TEXT NOT NULL, 
	beats BIGINT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "mathvote_replicas" VALUES('alone',0);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('C7FA72EB687919E2DC4ABF5EAAE12FA6','jobs',NULL,NULL,NULL,NULL,1,1,0.25,1798611941000,1798611941378,'mathvote',NULL,2,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/read','{"namedArgs":{},"positionalArgs":["batch_0663d3f9de6027b754b2ab5f4e1d8b96"]}',1798611941000);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/rows/1','{"namedArgs":{},"positionalArgs":["batch_0663d3f9de6027b754b2ab5f4e1d8b96",1,8,1024]}',1798611942000);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/write','{"namedArgs":{},"positionalArgs":["batch_0663d3f9de6027b754b2ab5f4e1d8b96"]}',1798611942000);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/read','{"namedArgs":{},"positionalArgs":["batch_0663d3f9f5de725ec334c5dec5b72214"]}',1798611943000);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/rows/1','{"namedArgs":{},"positionalArgs":["batch_0663d3f9f5de725ec334c5dec5b72214",1,8,1024]}',1798611943000);
INSERT INTO "workflow_input" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/rows/9','{"namedArgs":{},"positionalArgs":["batch_0663d3f9f5de725ec334c5dec5b72214",9,8,1024]}',1798611943000);
INSERT INTO "workflow_input" VALUES('batch_0663d3fa0b05fb309e9715b26f723abd/read','{"namedArgs":{},"positionalArgs":["batch_0663d3fa0b05fb309e9715b26f723abd"]}',1798611944000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/read','null',NULL,1798611942000);
INSERT INTO "workflow_output" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/rows/1','null',NULL,1798611942000);
INSERT INTO "workflow_output" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/write','null',NULL,1798611943000);
INSERT INTO "workflow_output" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/read','null',NULL,1798611943000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/read','SUCCESS','read_file',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611941000,1798611942000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611942000,NULL,0,'batch_0663d3f9de6027b754b2ab5f4e1d8b96/files',NULL,NULL,NULL,'portable_json',NULL,0,0,1798611942000,'null',NULL,NULL,0,'mathvote','1bb37dee-1745-408f-ad5f-8595f2d18c1d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/rows/1','SUCCESS','work_on_slice',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611942000,1798611942000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611942000,NULL,0,'batch_0663d3f9de6027b754b2ab5f4e1d8b96',NULL,NULL,NULL,'portable_json',NULL,0,0,1798611942000,'null',NULL,NULL,0,'mathvote','5ccaf656-fd67-4347-b0b3-cea925fae122',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9de6027b754b2ab5f4e1d8b96/write','SUCCESS','write_output',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611942000,1798611943000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611942000,NULL,0,'batch_0663d3f9de6027b754b2ab5f4e1d8b96/files',NULL,NULL,NULL,'portable_json',NULL,0,0,1798611943000,'null',NULL,NULL,0,'mathvote','2390b162-762f-4cc0-aaa3-6e32fc9ec201',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/read','SUCCESS','read_file',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611943000,1798611943000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611943000,NULL,0,'batch_0663d3f9f5de725ec334c5dec5b72214/files',NULL,NULL,NULL,'portable_json',NULL,0,0,1798611943000,'null',NULL,NULL,0,'mathvote','e096405f-cffc-4806-9b47-c9da7335de96',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/rows/1','PENDING','work_on_slice',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611943000,1798611943000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611943000,NULL,0,'batch_0663d3f9f5de725ec334c5dec5b72214',NULL,'1dc778e1-b69a-4683-9b03-6dff24d941d8',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'mathvote','d4e4ac6a-9aeb-4c2a-8f72-c185f6091f25',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3f9f5de725ec334c5dec5b72214/rows/9','PENDING','work_on_slice',NULL,NULL,NULL,NULL,NULL,NULL,'alone',1798611943000,1798611943000,'1',NULL,NULL,NULL,1,'jobs',NULL,NULL,NULL,1798611943000,NULL,0,'batch_0663d3f9f5de725ec334c5dec5b72214',NULL,'1dc778e1-b69a-4683-9b03-6dff24d941d8',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'mathvote','aa1056ff-656f-4680-8cf8-899939687f99',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('batch_0663d3fa0b05fb309e9715b26f723abd/read','ENQUEUED','read_file',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798611944000,1798611944000,'1',NULL,NULL,NULL,0,'jobs',NULL,NULL,NULL,NULL,NULL,0,'batch_0663d3fa0b05fb309e9715b26f723abd/files',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'mathvote','166fd6dc-7bf3-458e-973d-d48d56f9732f',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX mathvote_files_by_tenant ON mathvote_files (tenant, id);
CREATE INDEX mathvote_files_by_expiry ON mathvote_files (expires_at);
CREATE INDEX mathvote_jobs_by_tenant ON mathvote_jobs (tenant, id);
CREATE INDEX mathvote_jobs_by_end ON mathvote_jobs (forget_at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
