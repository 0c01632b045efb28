package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies the store in a folder, as it is at one moment, to a new file.
// A server may be using the store meanwhile.
func Backup(ctx context.Context, dir, file string) error {
	path := filepath.Join(dir, fileName)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store in %s: %w", dir, err)
	}
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists already, and is not overwritten", file)
	}
	// The copy gets its name only when it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.partial")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // gone already, unless the backup failed
	if err := errors.Join(copyInto(ctx, path, partial.Name()), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}

func copyInto(ctx context.Context, path, file string) error {
	c, err := connector(path, nil)
	if err != nil {
		return err
	}
	if file, err = filepath.Abs(file); err != nil {
		return err
	}
	db := sql.OpenDB(c)
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", file)
	return errors.Join(err, db.Close())
}
