apiVersion: v2
name: tway
description: Coordinators, workers and etcd for combinatorial testing
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
