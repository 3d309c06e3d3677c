# Copy this to .github/workflows/. Replace OWNER/tway and its version, the model and the command.
name: combinatorial tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  generate:
    runs-on: ubuntu-latest
    outputs:
      shards: ${{ steps.tway.outputs.shards }}
    steps:
      - uses: actions/checkout@v4
      - id: tway
        uses: OWNER/tway/deploy/ci/github@v0.1.0
        with: { step: generate, model: model.toml, shards: 4 }

  run:
    needs: generate
    runs-on: ubuntu-latest
    strategy:
      # The report needs every shard to name suspects.
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.generate.outputs.shards) }}
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/tway/deploy/ci/github@v0.1.0
        with: { step: run, shard: "${{ matrix.shard }}", command: ./test.sh }

  report:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/tway/deploy/ci/github@v0.1.0
        with: { step: report, model: model.toml }
