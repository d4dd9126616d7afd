package main

import (
	"os"
	"syscall"
)

// peakMemory is the resident size of the largest among a process and the children that it waited for.
func peakMemory(process *os.ProcessState) int64 {
	return process.SysUsage().(*syscall.Rusage).Maxrss << 10
}
