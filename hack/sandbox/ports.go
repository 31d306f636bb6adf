package sandbox

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
	"syscall"
)

// reserved keeps the sockets from the garbage collector, which would close them.
var reserved sync.Map

// FreeAddress gives a loopback host:port that stays free until its user listens on it.
// The port is below the range that the kernel hands out, and this process holds
// the UDP port of the same number as a sign to every other sandbox.
func FreeAddress() string {
	for {
		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(10_000+rand.IntN(22_000)))
		// Whoever listens next reports any other fault, and in context.
		if err := reserve(address); !errors.Is(err, syscall.EADDRINUSE) {
			return address
		}
	}
}

func reserve(address string) error {
	sign, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	reserved.Store(address, sign)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
