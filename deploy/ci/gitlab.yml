# Copy this to .gitlab-ci.yml. Replace the repository and its version, the model, the command and the image.
variables:
  TWAY_REPOSITORY: https://github.com/OWNER/tway
  TWAY_VERSION: v0.1.0
  MODEL: model.toml

# The image of your tests. It needs the glibc of Debian 12, or a later one.
default:
  image: debian:bookworm

stages: [generate, run, report]

generate:
  stage: generate
  image: rust:1.95-bookworm
  cache: { key: tway-$TWAY_VERSION, paths: [.tway] }
  script:
    - test -x .tway/bin/tway || cargo install --locked --git "$TWAY_REPOSITORY" --tag "$TWAY_VERSION" --root .tway tway
    - .tway/bin/tway generate "$MODEL" -o suite.tsv
  artifacts: { paths: [.tway/bin/tway, suite.tsv], expire_in: 1 week }

run:
  stage: run
  parallel: 4
  script:
    - .tway/bin/tway run suite.tsv --shard auto --results results -- ./test.sh
  artifacts: { when: always, paths: [results], expire_in: 1 week }

report:
  stage: report
  when: always
  script:
    - .tway/bin/tway report suite.tsv results --model "$MODEL" --junit junit.xml --html report.html
  artifacts: { when: always, paths: [report.html], reports: { junit: junit.xml } }
