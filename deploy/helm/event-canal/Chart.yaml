apiVersion: v2
name: event-canal
description: Tocsin's runner, publishing the row changes of a MySQL table to Pulsar
type: application
version: 0.1.0
