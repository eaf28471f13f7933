apiVersion: v2
name: nayose
description: Replicas of a Nayose master-data hub, on your PostgreSQL and S3 bucket
type: application
version: 0.1.0
kubeVersion: ">=1.25.0-0"
