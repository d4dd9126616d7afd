package autosync

import (
	"slices"
	"time"
)

const (
	// longestQuiet bounds the wait while changes keep coming.
	longestQuiet = 30 * time.Second
	// Hosts ask for no more than six pushes a minute.
	pushesPerMinute = 6
	firstRetry      = 5 * time.Second
	longestRetry    = 2 * time.Minute
)

// Settings are the times that the user has chosen.
type Settings struct {
	On                    bool
	Remote                string // a change of it starts a run
	Interval, Poll, Quiet time.Duration
}

// schedule decides when to do what. All its times are on the wall clock, which counts a laptop's sleep.
type schedule struct {
	Settings
	firstChange, lastChange time.Time // zero while nothing has changed
	lastRun, lastProbe      time.Time
	// retryAt is set after a failure; unreachable then also holds back the probes.
	retryAt     time.Time
	retryDelay  time.Duration
	unreachable bool
	pushes      []time.Time
}

func (s *schedule) noteChange(now time.Time) {
	if s.lastChange = now; s.firstChange.IsZero() {
		s.firstChange = now
	}
}

// changeDue returns when local changes have settled, or the zero time if there are none.
func (s *schedule) changeDue() time.Time {
	if s.firstChange.IsZero() {
		return time.Time{}
	}
	due := earliest(s.lastChange.Add(s.Quiet), s.firstChange.Add(longestQuiet))
	return latest(due, s.pushAllowedAt())
}

// runDue returns when to run although no change is known: a retry, or the sweep.
func (s *schedule) runDue() time.Time {
	due := s.lastRun.Add(s.Interval)
	if !s.retryAt.IsZero() {
		due = earliest(due, s.retryAt)
	}
	return latest(due, s.pushAllowedAt())
}

// probeDue returns when to ask the remote for its head. While it is away, the retries do that.
func (s *schedule) probeDue() time.Time {
	if s.unreachable {
		return s.runDue()
	}
	return s.lastProbe.Add(s.Poll)
}

func (s *schedule) pushAllowedAt() time.Time {
	if len(s.pushes) < pushesPerMinute {
		return time.Time{}
	}
	return s.pushes[len(s.pushes)-pushesPerMinute].Add(time.Minute)
}

func (s *schedule) notePushes(count int, at time.Time) {
	s.pushes = append(s.pushes, slices.Repeat([]time.Time{at}, count)...)
	s.pushes = s.pushes[max(0, len(s.pushes)-pushesPerMinute):]
}

func (s *schedule) noteFailure(now time.Time, unreachable bool) {
	s.retryDelay = min(max(2*s.retryDelay, firstRetry), longestRetry)
	s.retryAt, s.unreachable = now.Add(s.retryDelay), unreachable
}

func (s *schedule) noteSuccess() { s.retryAt, s.retryDelay, s.unreachable = time.Time{}, 0, false }

// restart makes a run due at once: after a wake-up, a jump of the clock, or a new remote.
func (s *schedule) restart(now time.Time) {
	// Pushes that a clock set back has put in the future still count, but for one minute only.
	for i, at := range s.pushes {
		s.pushes[i] = earliest(at, now)
	}
	*s = schedule{Settings: s.Settings, pushes: s.pushes}
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
