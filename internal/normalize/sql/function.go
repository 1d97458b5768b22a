package sql

import "strings"

// changingVerbs start the names of functions that change something, built in or not.
const changingVerbs = `delete drop purge truncate reset create update insert upsert refresh terminate cancel grant revoke remove
	clear wipe cleanup exec execute reload rotate switch unlink import export put prune destroy disable enable attach detach run alter`

// functions finds calls that do more than compute a value.
func (r *reader) functions(s statement) {
	for i := 0; i+1 < len(s); i++ {
		if s[i+1].text != "(" || s[i].kind == symbol || s.is(i-1, "table into function procedure exists references view on index call") && !s.is(0, "select with") {
			continue
		}
		function, argument := strings.ToLower(s[i].value()), ""
		if i+2 < len(s) && s[i+2].kind == literal {
			argument = s[i+2].value()
		}
		verb, _, compound := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(function, "pg_"), "stat_"), "lo_"), "_")
		switch {
		case Among(function, "sys_exec sys_eval"):
			r.add(Program, function, argument)
		case r.has(embedded) && function == "writefile":
			r.add(Output, function, argument)
		case r.has(embedded) && Among(function, "readfile read_text read_blob read_csv read_csv_auto read_json read_json_auto"):
			r.add(Input, function, argument)
		case Among(function, "pg_read_file pg_read_binary_file load_file lo_import"):
			r.add(Secret, function, argument)
		case Among(function, "dblink dblink_exec dblink_send_query openquery openrowset postgres_execute mysql_execute"):
			r.add(Connect, function, "host=elsewhere "+argument)
			r.add(Change, function, "")
		case Among(function, `setval nextval pg_promote pg_notify pg_file_write pg_file_unlink pg_stat_statements_reset lowrite load_extension
			query_to_xml http_post http_delete schedule unschedule`),
			(compound || verb != function) && Among(verb, changingVerbs):
			r.add(Change, "call", function)
		}
	}
}
