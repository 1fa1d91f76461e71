// Package child ties the servers that tests start to the life of the test.
package child
