package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/poolwright/poolwright/internal/text"
)

type pgConfig struct {
	ConnStr    string    `json:"conn_str"`
	Schema     string    `json:"schema_name"`
	Table      string    `json:"table_name"`
	Index      string    `json:"index_name"`
	SkipSchema text.Bool `json:"skip_schema_creation"`
	SkipTable  text.Bool `json:"skip_table_creation"`
	SkipIndex  text.Bool `json:"skip_index_creation"`
}

// pgStore holds its locks on its one connection, so they end with it.
type pgStore struct {
	config     pgConfig
	connConfig *pgx.ConnConfig
	// table is quoted for SQL.
	table string
	conn  *pgx.Conn
}

func newPG(config []byte, s surroundings) (store, error) {
	var c pgConfig
	if err := text.DecodeJSON(config, &c); err != nil {
		return nil, err
	}
	connConfig, err := parseConnStr(c.ConnStr, s)
	if err != nil {
		return nil, err
	}
	c.Schema, c.Table, c.Index = cmp.Or(c.Schema, "terraform_remote_state"), cmp.Or(c.Table, "states"), cmp.Or(c.Index, "states_by_name")
	return &pgStore{config: c, connConfig: connConfig, table: pgx.Identifier{c.Schema, c.Table}.Sanitize()}, nil
}

func (p *pgStore) location() string {
	return fmt.Sprint(p.connConfig.Host, p.connConfig.Port, p.connConfig.Database, p.table)
}

func (p *pgStore) connect(ctx context.Context) (err error) {
	if p.conn == nil {
		p.conn, err = pgx.ConnectConfig(ctx, p.connConfig)
	}
	return err
}

func (p *pgStore) close() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), unlockTimeout)
		defer cancel()
		_ = p.conn.Close(ctx)
	}
}

func (p *pgStore) get(ctx context.Context) ([]byte, error) {
	if err := p.connect(ctx); err != nil {
		return nil, err
	}
	var data []byte
	var size int64
	err := p.conn.QueryRow(ctx,
		`SELECT coalesce(octet_length(data), 0), CASE WHEN octet_length(data) <= $2 THEN data END FROM `+p.table+` WHERE name = $1`,
		workspace, MaxBytes).Scan(&size, &data)
	switch {
	case errors.Is(err, pgx.ErrNoRows), undefinedTable(err):
		return nil, nil
	case size > MaxBytes:
		return nil, errTooLarge
	}
	return data, err
}

func (p *pgStore) put(ctx context.Context, data []byte) error {
	_, err := p.conn.Exec(ctx, `INSERT INTO `+p.table+` (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = excluded.data`,
		workspace, string(data))
	return err
}

// lock takes the row's id, and the creation locks for as long as there is no row.
func (p *pgStore) lock(ctx context.Context, info lockInfo) (*lockInfo, error) {
	if err := p.connect(ctx); err != nil {
		return nil, err
	}
	taken, err := p.tryLock(ctx)
	if err == nil && taken {
		return nil, nil
	}
	return &lockInfo{}, cmp.Or(err, p.unlock(ctx, info)) // an advisory lock does not say whose it is
}

func (p *pgStore) tryLock(ctx context.Context) (taken bool, err error) {
	// Terraform, and OpenTofu before 1.10, create under -1. Later OpenTofu has a number for each table.
	hash := fnv.New32()
	_, _ = hash.Write([]byte(p.config.Schema + "\x00" + p.config.Table))
	creation := -int64(hash.Sum32())
	if err := p.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(-1) AND pg_try_advisory_lock($1::bigint)`,
		creation).Scan(&taken); err != nil || !taken {
		return false, err
	}
	err = p.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(id) FROM `+p.table+` WHERE name = $1`, workspace).Scan(&taken)
	switch {
	case undefinedTable(err):
		return true, p.createTable(ctx)
	case errors.Is(err, pgx.ErrNoRows):
		return true, nil
	case err != nil:
		return false, err
	}
	_, err = p.conn.Exec(ctx, `SELECT pg_advisory_unlock(-1), pg_advisory_unlock($1::bigint)`, creation)
	return taken, err
}

func (p *pgStore) unlock(ctx context.Context, _ lockInfo) error {
	_, err := p.conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`)
	return err
}

func (p *pgStore) createTable(ctx context.Context) error {
	// IF NOT EXISTS would not do: it asks for the right to create even what exists.
	var hasSchema, hasSequence bool
	if err := p.conn.QueryRow(ctx,
		`SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), to_regclass('public.global_states_id_seq') IS NOT NULL`,
		p.config.Schema).Scan(&hasSchema, &hasSequence); err != nil {
		return err
	}
	c := p.config
	for _, step := range []struct {
		skip bool
		sql  string
	}{
		{bool(c.SkipSchema) || hasSchema, `CREATE SCHEMA IF NOT EXISTS ` + pgx.Identifier{c.Schema}.Sanitize()},
		{bool(c.SkipTable) || hasSequence, `CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint`},
		{bool(c.SkipTable), `CREATE TABLE IF NOT EXISTS ` + p.table +
			` (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text)`},
		{bool(c.SkipIndex), `CREATE UNIQUE INDEX IF NOT EXISTS ` + pgx.Identifier{c.Index}.Sanitize() + ` ON ` + p.table + ` (name)`},
	} {
		if step.skip {
			continue
		}
		if _, err := p.conn.Exec(ctx, step.sql); err != nil {
			return err
		}
	}
	return nil
}

func undefinedTable(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == "42P01"
}

func pgRefusal(e *pgconn.PgError) *refusal {
	r := &refusal{answer: fmt.Sprintf("SQLSTATE %.5s", e.Code)}
	switch e.Code {
	case "28000", "28P01":
		r.status = http.StatusUnauthorized // the server's text would name the user
		return r
	case "42501":
		r.status = http.StatusForbidden
	}
	r.answer += fmt.Sprintf(", %.200q", e.Message)
	return r
}
