apiVersion: v2
name: mathvote
description: Answers to math word problems that you can check, for tenants who do not trust each other
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.27.0-0"
