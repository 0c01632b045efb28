package store

// MaxQueued lets the tests fill the queue.
const MaxQueued = maxQueued
