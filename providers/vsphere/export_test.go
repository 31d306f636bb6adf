package vsphere

import "time"

// SetKeepAlive changes the interval for sessions that are opened before restore is called.
func SetKeepAlive(interval time.Duration) (restore func()) {
	old := keepAlive
	keepAlive = interval
	return func() { keepAlive = old }
}
