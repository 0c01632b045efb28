package store

// MaxQueued lets the tests fill the queue.
const MaxQueued = maxQueued

func (tx *Tx) WroteBranches() bool { return tx.wroteBranches }
