name: tway
description: Generate a combinatorial test suite, run a shard of it, or report on all shards
inputs:
  step:
    description: generate, run or report
    required: true
  model:
    description: The model's file, for `generate` and `report`
  strength:
    description: For `generate` and `report`; the default is the model's
  shards:
    description: How many jobs share the suite, for `generate`
    default: "4"
  shard:
    description: One of the `shards` that `generate` gave, for `run`
  command:
    description: A bash script that tests one row, whose values are in TWAY_PARAM_NAME, for `run`
  name:
    description: Tells the artifacts of several suites in one workflow apart
    default: tway
outputs:
  shards:
    description: A JSON list for a matrix, from `generate`
    value: ${{ steps.generate.outputs.shards }}
runs:
  using: composite
  steps:
    # Inputs reach scripts only as variables, so they stay text.
    - id: source
      shell: bash
      env:
        STEP: ${{ inputs.step }}
      run: |
        [[ $STEP =~ ^(generate|run|report)$ ]] || { echo "step must be generate, run or report" >&2; exit 2; }
        cd "$GITHUB_ACTION_PATH/../../.."
        sources() { find Cargo.* coordinator crates proto src worker -type f | LC_ALL=C sort; }
        echo "digest=$(sources | tr '\n' '\0' | xargs -0 cat | git hash-object --stdin)" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/tway/bin" >> "$GITHUB_PATH"
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/tway
        key: tway-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH/../../.." --root "$RUNNER_TEMP/tway"

    - id: generate
      if: inputs.step == 'generate'
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        MODEL: ${{ inputs.model }}
        STRENGTH: ${{ inputs.strength }}
        SHARDS: ${{ inputs.shards }}
      run: |
        [[ $SHARDS =~ ^[1-9][0-9]{0,2}$ && $SHARDS -le 256 ]] || { echo "shards must be from 1 to 256" >&2; exit 2; }
        tway generate "${MODEL:?generate needs a model}" ${STRENGTH:+-t "$STRENGTH"} -o "$NAME-suite.tsv"
        echo "shards=[$(seq "$SHARDS" | sed "s|.*|\"&/$SHARDS\"|" | paste -s -d , -)]" >> "$GITHUB_OUTPUT"
    - if: inputs.step == 'generate'
      uses: actions/upload-artifact@v4
      with: { name: "${{ inputs.name }}-suite", path: "${{ inputs.name }}-suite.tsv", overwrite: true }
    - if: inputs.step != 'generate'
      uses: actions/download-artifact@v4
      with: { name: "${{ inputs.name }}-suite" }

    - id: run
      if: inputs.step == 'run'
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        SHARD: ${{ inputs.shard }}
        COMMAND: ${{ inputs.command }}
      run: |
        echo "index=${SHARD%/*}" >> "$GITHUB_OUTPUT"
        # In a file, the script is out of reach of `{name}`, which would make a value code.
        printf '%s\n' "${COMMAND:?run needs a command}" > "$NAME-row.sh"
        tway run "$NAME-suite.tsv" --shard "${SHARD:?run needs a shard}" --results "$NAME-results" \
          -- "$BASH" -eo pipefail "$NAME-row.sh"
    - if: always() && inputs.step == 'run'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-results-${{ steps.run.outputs.index }}
        path: ${{ inputs.name }}-results
        overwrite: true

    - if: inputs.step == 'report'
      uses: actions/download-artifact@v4
      with: { pattern: "${{ inputs.name }}-results-*", path: "${{ inputs.name }}-results", merge-multiple: true }
    - if: inputs.step == 'report'
      shell: bash
      env:
        NAME: ${{ inputs.name }}
        MODEL: ${{ inputs.model }}
        STRENGTH: ${{ inputs.strength }}
      run: |
        mkdir -p "$NAME-report"
        tway report "$NAME-suite.tsv" "$NAME-results" ${MODEL:+--model "$MODEL"} ${STRENGTH:+-t "$STRENGTH"} \
          --markdown "$GITHUB_STEP_SUMMARY" --html "$NAME-report/report.html" --junit "$NAME-report/junit.xml"
    - if: always() && inputs.step == 'report'
      uses: actions/upload-artifact@v4
      with: { name: "${{ inputs.name }}-report", path: "${{ inputs.name }}-report", overwrite: true }
