package sqlite

import (
	"errors"
	"os"
)

// walBytes holds the 4,000 pages after which the log is checkpointed and starts again, and the commit that passes them.
const walBytes = 17 << 20

// walFile keeps the write-ahead log longer than what has been written to it. A sync of
// blocks that the file already has is quicker, since the file system's journal has no part
// in it. SQLite reads the log only as far as its checksums hold, and takes no lock on this file.
type walFile struct {
	path string
	// size is what it has been extended to.
	size int64
	// transactions counts the calls of grow.
	transactions int
}

// The file's size is read once in lookEvery transactions.
const lookEvery = 8

// grow doubles the file once SQLite has had to add to it, and from a quarter of [walBytes] on gives it all of that.
// It must not be called during a write.
func (w *walFile) grow() {
	if w.transactions++; w.size >= walBytes || w.transactions%lookEvery != 1 {
		return
	}
	info, err := os.Stat(w.path)
	if err != nil || info.Size() <= w.size {
		return
	}
	if w.size = 2 * info.Size(); w.size > walBytes/2 {
		w.size = max(walBytes, info.Size()) // after which no transaction has to look
	}
	if appendZeros(w.path, w.size-info.Size()) != nil {
		w.size = walBytes // the disk is full or failing, which a write will report
	}
}

func appendZeros(path string, n int64) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	zeros := make([]byte, 256<<10)
	for ; n > 0 && err == nil; n -= int64(len(zeros)) {
		_, err = file.Write(zeros[:min(n, int64(len(zeros)))])
	}
	return errors.Join(err, file.Close()) // the next commit syncs it
}
