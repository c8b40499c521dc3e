from tests.support.collector import StandInCollector

KEY = "sk-not-a-real-key"


def test_a_key_in_successful_replies_reaches_no_table_file_log_or_trace(local):
    def echo(call):
        reply = local.model.script(call)
        message = reply.body["choices"][0]["message"]
        message["reasoning_content"] = call.headers["Authorization"]
        if call.kind == "write":
            message["content"] = message["content"].replace("PostgreSQL", KEY, 1)
        return reply

    local.model.before = echo
    local.web.add_page("/echo", f"<title>How PostgreSQL ends idle sessions</title><p>Log in with {KEY}.</p>")
    with StandInCollector() as collector:
        local.env |= {"OPENAI_API_KEY": KEY, "LANGSMITH_API_KEY": "for-the-collector"}
        local.env |= {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": collector.url}
        done = local.run()
    assert done.code == 0, done.log
    tables = local.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'research'")
    stored = str([local.sql(f"SELECT * FROM research.{table}") for (table,) in tables])
    files = [file.read_text() for file in done.out.rglob("*") if file.is_file()]
    assert "Bearer ***" in stored
    assert b"Log in with ***" in b"".join(collector.received)
    assert KEY not in f"{stored}{files}{done.log}{collector.received}"
