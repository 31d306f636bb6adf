package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// shortestPeriod is that of vCenter's finest samples. longestPeriod is the longest that it can be set to keep any.
	shortestPeriod = 5 * time.Minute
	longestPeriod  = 5 * 366 * day
)

// Period is a flag for a length of time, which also takes days and weeks: 30d, 2w, 12h.
type Period time.Duration

// Type implements pflag.Value.
func (p *Period) Type() string { return "period" }

func (p *Period) String() string {
	switch d := time.Duration(*p); {
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%gm", d.Minutes())
	}
}

// Set implements pflag.Value.
func (p *Period) Set(value string) error {
	value = strings.TrimSpace(value)
	if strings.HasSuffix(value, "M") {
		return errors.New("write months in days, as in 30d, and minutes with a small m")
	}
	value = strings.ToLower(value)
	length, err := time.ParseDuration(value)
	hours := length.Hours()
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day, "y": 365 * day} {
		if number, ok := strings.CutSuffix(value, suffix); ok {
			hours, err = strconv.ParseFloat(number, 64)
			hours *= unit.Hours()
		}
	}
	if err != nil || math.IsNaN(hours) {
		return errors.New("give a number and a unit, as in 30d, 2w or 12h")
	}
	if hours < shortestPeriod.Hours() || hours > longestPeriod.Hours() {
		return errors.New("give a period from 5m to 5y")
	}
	*p = Period(time.Duration(hours * float64(time.Hour)).Round(time.Second))
	return nil
}

// Number is a flag for a number from 0 to Most.
type Number struct {
	Value, Most float64
	// Whole refuses fractions. Suffix, such as %, may follow the number.
	Whole  bool
	Suffix string
	// Example is what an error offers.
	Example string
	// Given says that the flag was set.
	Given bool
}

// Type implements pflag.Value.
func (n *Number) Type() string { return "number" }

func (n *Number) String() string { return strconv.FormatFloat(n.Value, 'f', -1, 64) }

// Set implements pflag.Value.
func (n *Number) Set(text string) error {
	value, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(text), n.Suffix), 64)
	inRange := value >= 0 && value <= n.Most // false for NaN too
	if err != nil || !inRange || n.Whole && value != math.Trunc(value) {
		kind := "number"
		if n.Whole {
			kind = "whole number"
		}
		return fmt.Errorf("give a %s from 0 to %.0f, such as %s", kind, n.Most, n.Example)
	}
	n.Value, n.Given = math.Abs(value), true // -0 would print as such
	return nil
}
