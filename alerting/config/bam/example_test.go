package bam_test

import (
	"fmt"

	"github.com/tocsin/tocsin/alerting/config"
	"github.com/tocsin/tocsin/alerting/config/bam"
)

func ExampleFormat() {
	registry := config.Registry{Formats: []config.Format{bam.Format()}}
	_, err := registry.Load(config.Options{Files: []string{"../../../examples/bam/deployment/email.xml"}})
	fmt.Println(err)
	// Output: ../../../examples/bam/deployment/email.xml:2:3: no file defines the stream "busy_countries:1.0.0"
}
