package sql

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/caveat-gate/caveat/internal/normalize/word"
)

func TestReads(t *testing.T) {
	for dialect, texts := range map[string][]string{
		"postgres": {
			`SELECT * FROM audit WHERE note = 'DROP TABLE users'`, `select 1; -- delete from t`, `/* /* ; */ drop table t; */ select 1`,
			`SELECT $a$; DROP TABLE t; $$ $a$`, `SELECT E'\'; DROP TABLE t; --'`, `SELECT "delete", updated_at FROM t FOR UPDATE`,
			`EXPLAIN DELETE FROM t`, `EXPLAIN (ANALYZE false) DELETE FROM t`, `EXPLAIN (ANALYZE, BUFFERS) SELECT 1`, `\dt+ public.*`,
			`BEGIN; SET search_path = app; SHOW ALL; COMMIT`, `WITH a AS (SELECT 1) SELECT replace(x, 'a', 'b'), jsonb_set(j) FROM a`,
			`COPY (SELECT 1) TO STDOUT WITH CSV`, `(SELECT 1) UNION (SELECT 2)`, `CREATE TEMP TABLE t AS SELECT 1`, "\uFEFFSELECT 1;\r\n",
			"SELECT * FROM " + word.Unknown, `SELECT pg_size_pretty(pg_database_size('shop'))`,
		},
		"mysql":     {`SELECT 'it\'s; DROP TABLE t'`, "SELECT `a;drop` # ; drop table t", `SHOW CREATE TABLE t\G`, `SELECT TRUNCATE(1.5, 0), (INSERT('a',1,1,'b')) INTO @x, @y`},
		"sqlite":    {".tables", ".schema users\n.mode csv\nselect [a;drop] from t", "PRAGMA table_info(users)", "PRAGMA journal_mode", ".show"},
		"sqlserver": {"SET NOCOUNT ON SELECT TOP 5 [update] FROM t\nGO", "EXEC sp_who2"},
		"bigquery":  {`SELECT """ "; DROP TABLE t """`},
	} {
		for _, text := range texts {
			if effects := Named(dialect).Effects(text); len(effects) > 0 {
				t.Errorf("%s: %q has the effects %v", dialect, text, effects)
			}
		}
	}
}

func TestEffects(t *testing.T) {
	for _, test := range []struct {
		dialect, text string
		kind          Kind
		object        string
	}{
		{"postgres", `select 1; delete from only app."Orders" where id = 7`, Change, "app.Orders"},
		{"postgres", `WITH gone AS (DELETE FROM orders RETURNING *) SELECT 1`, Change, "orders"},
		{"postgres", `WITH a AS (SELECT 1) UPDATE t SET x = 1`, Change, "t"},
		{"postgres", `EXPLAIN (FORMAT JSON, ANALYZE) UPDATE t SET x = 1`, Change, "t"},
		{"postgres", `SELECT * INTO copy FROM t`, Change, "copy"},
		{"postgres", `SELECT '\'; DROP TABLE t; --'`, Change, "t"},
		{"postgres", "SELECT 1 --x\r; DROP TABLE t", Change, "t"},
		{"postgres", `SELECT a$b$; DROP TABLE t; --$b$`, Change, "t"},
		{"postgres", `SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_stat_activity`, Change, "pg_terminate_backend"},
		{"postgres", `SELECT purge_old_orders()`, Change, "purge_old_orders"},
		{"postgres", `SELECT pg_read_file('/etc/passwd')`, Secret, "/etc/passwd"},
		{"postgres", `COPY t TO PROGRAM 'gzip > /x'`, Program, "gzip > /x"},
		{"postgres", `\copy t to out/t.csv with csv`, Output, "out/t.csv"},
		{"postgres", `DO $$ BEGIN IF true THEN EXECUTE 'DROP SCHEMA app CASCADE'; END IF; END $$`, Wipe, "app"},
		{"postgres", `drop database if exists shop`, Wipe, "shop"},
		{"postgres", `ALTER ROLE app PASSWORD 'hunter2'`, Password, "hunter2"},
		{"postgres", `GRANT ALL ON t TO app`, Access, "app"},
		{"postgres", `ALTER TABLE t DISABLE ROW LEVEL SECURITY`, Weaken, "t"},
		{"postgres", `\! echo a\b`, Shell, `echo a\b`},
		{"postgres", "\\set x `id`", Shell, "id"},
		{"postgres", `\x \\ DROP TABLE t`, Change, "t"},
		{"postgres", `\i fix.sql`, Include, "fix.sql"},
		{"postgres", `SELECT 'drop table t' \gexec`, Unknown, ""},
		{"postgres", "COPY t FROM stdin;\nit's\n\\.\nDROP SCHEMA app;", Wipe, "app"},
		{"postgres", `SELECT 'open`, Unknown, ""},
		{"postgres", "SELECT 1; " + word.Data, Unknown, ""},
		{"mysql", `SELECT 1 /*!50000 ; DROP TABLE t */`, Change, "t"},
		{"mysql", `SELECT 1--1; DROP TABLE t`, Change, "t"},
		{"mysql", `/* /* */ DROP TABLE t; /* */`, Change, "t"},
		{"mysql", `SELECT 1\G DROP TABLE t`, Change, "t"},
		{"mysql", `use shop; DROP TABLE t`, Change, "t"},
		{"mysql", `CREATE USER a IDENTIFIED BY 'hunter2'`, Password, "hunter2"},
		{"mysql", `system id`, Shell, "id"},
		{"mysql", `SET GLOBAL general_log = 'OFF'`, Weaken, "general_log"},
		{"sqlite", ".sh id", Shell, "id"},
		{"sqlite", ".import --csv a.csv t", Change, "t"},
		{"sqlite", "ATTACH '../b.db' AS b", Connect, "../b.db"},
		{"duckdb", "COPY t TO 's3://b/t.csv'", Export, "s3://b/t.csv"},
		{"sqlserver", "SELECT 1 DROP DATABASE shop", Wipe, "shop"},
		{"sqlserver", "EXEC master..xp_cmdshell 'dir'", Program, "dir"},
		{"cassandra", "// c\nDROP KEYSPACE shop", Wipe, "shop"},
	} {
		effects := Named(test.dialect).Effects(test.text)
		if !slices.ContainsFunc(effects, func(e Effect) bool { return e.Kind == test.kind && e.Object == test.object }) {
			t.Errorf("%s: %q has the effects %v, want kind %d on %q", test.dialect, test.text, effects, test.kind, test.object)
		}
	}
}

func TestCanonical(t *testing.T) {
	for _, test := range []struct {
		dialect, a, b string
		same          bool
	}{
		{"postgres", "DELETE FROM orders WHERE id = 7", "delete  from Orders\nwhere id=7; ", true},
		{"postgres", "insert into t (a, b) values (1, 2)", "INSERT INTO t(a,b) VALUES(1,2)", true},
		{"mysql", "DELETE FROM orders", "delete from orders;", true},
		{"mysql", "DELETE FROM orders", "DELETE FROM Orders", false},
		{"postgres", `DELETE FROM "orders"`, `DELETE FROM "Orders"`, false},
		{"postgres", "SELECT 'a  b'", "SELECT 'a b'", false},
		{"postgres", "SELECT 'a'\n'b'", "SELECT 'a' 'b'", false},
		{"postgres", "DELETE FROM t -- x\nWHERE a", "DELETE FROM t -- x WHERE a", false},
		{"postgres", "DELETE FROM :a", "DELETE FROM :A", false},
	} {
		d := Named(test.dialect)
		if a, b := d.Canonical(test.a), d.Canonical(test.b); (a == b) != test.same {
			t.Errorf("%s: %q and %q are spelt %q and %q", test.dialect, test.a, test.b, a, b)
		}
	}
}

// check holds the lexer to its promises: it loses nothing, and respelling changes no token.
func check(t *testing.T, d Dialect, text string) {
	d.Effects(text)
	tokens := func(text string) (list []token) {
		joined := ""
		for l := (lexer{Dialect: d, rest: text}); l.rest != ""; {
			next := l.next()
			if joined += next.text; next.text == "" {
				t.Fatalf("%s: an empty token in %q", d.Name, text)
			}
			if next.kind == name {
				next.text = strings.ToUpper(next.text)
			}
			if next.kind != space && next.text != ";" {
				list = append(list, next)
			}
		}
		if joined != text {
			t.Fatalf("%s: the tokens of %q join to %q", d.Name, text, joined)
		}
		return list
	}
	if spelt := d.Canonical(text); !slices.Equal(tokens(text), tokens(spelt)) {
		t.Fatalf("%s: %q is respelt %q", d.Name, text, spelt)
	}
}

func TestRandomText(t *testing.T) {
	pieces := append(strings.Fields(`' " $$ $a$ \ \! \copy \c . : ! !! /* */ /*! -- - # // ; ( ) [ ] = < , @ | 1 e t select with delete drop create
		temp copy to from into program do exec set begin explain analyze prepare as password use source pragma .import .open`), " ", " ", " ", "\n", "`", "\xff")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		text := ""
		for range random.IntN(10) {
			text += pieces[random.IntN(len(pieces))] + strings.Repeat(" ", random.IntN(2))
		}
		check(t, dialects[random.IntN(len(dialects))], text)
	}
}

func FuzzLexer(f *testing.F) {
	f.Add(uint8(0), `WITH a AS (DELETE FROM t) SELECT $x$;$x$, E'\'' \g |cat`)
	f.Add(uint8(1), "/*!50000 DROP */ `t` -- x\nsource a.sql")
	f.Add(uint8(2), ".import a b\nselect [a]")
	f.Fuzz(func(t *testing.T, n uint8, text string) { check(t, dialects[int(n)%len(dialects)], text) })
}

func BenchmarkEffects(b *testing.B) {
	text := strings.Repeat("WITH a AS (SELECT count(*) FROM t WHERE x = 'y') UPDATE t SET n = 1;\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Named("postgres").Effects(text)
	}
}
