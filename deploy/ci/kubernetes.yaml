# Replace the image, the model and the command. The image holds your tests and tway. See docs/ci.md.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: { name: tway-results }
  spec:
    accessModes: [ReadWriteMany]
    resources: { requests: { storage: 1Gi } }

- apiVersion: batch/v1
  kind: Job
  metadata: { name: tway-run }
  spec:
    completionMode: Indexed
    # This is also the number in --shard below.
    completions: 4
    parallelism: 4
    # A pod that is lost goes on from its results.
    backoffLimitPerIndex: 2
    podFailurePolicy:
      rules:
        - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
        # A test has failed, or the input is bad.
        - { action: FailIndex, onExitCodes: { operator: In, values: [1, 2] } }
    template:
      spec:
        <<: &pod
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          # The pod's own first process then reaps what a test leaves behind.
          shareProcessNamespace: true
          securityContext:
            { runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: { type: RuntimeDefault } }
          volumes:
            - { name: suite, emptyDir: {} }
            - { name: results, persistentVolumeClaim: { claimName: tway-results } }
        # The same model gives the same suite in every pod.
        initContainers: &generate
          - <<: &container
              image: registry.example/my-tests:1
              securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
              volumeMounts: [{ name: suite, mountPath: /suite }, { name: results, mountPath: /results }]
            name: generate
            command: [tway, generate, model.toml, -o, /suite/suite.tsv]
        containers:
          - <<: *container
            name: run
            command: [tway, run, /suite/suite.tsv, --shard, auto/4, --results, /results/shards, --, ./test.sh]

- apiVersion: batch/v1
  kind: Job
  metadata: { name: tway-report }
  spec:
    # Until the shards have ended.
    suspend: true
    backoffLimit: 0
    template:
      spec:
        <<: *pod
        initContainers: *generate
        containers:
          - <<: *container
            name: report
            command: [tway, report, /suite/suite.tsv, /results/shards, --model, model.toml,
                      --junit, /results/junit.xml, --html, /results/report.html]
