name: draftfit
description: Compares speculative decoding on a pull request with its base, keeps one comment, and gates on a loss
inputs:
  base:
    description: The base's results, as a file, a folder or NAME=PATH. With neither it nor a candidate, the action only installs draftfit
  candidate:
    description: The pull request's results, in the same forms
  gate:
    description: The loss that fails the job; empty for no gate
    default: 2%
  flags:
    description: Further flags of `draftfit compare`, one to a line, as in --metric=speed
  wheel:
    description: The path or URL of a wheel of draftfit, to install in place of building it with the runner's Rust
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  name:
    description: Keeps the comment and the artifact of one job apart from those of another
    default: report
outputs:
  code:
    description: The exit code of the comparison; 0 for a pass, 1 for a fail and 3 for inconclusive
    value: ${{ steps.compare.outputs.code }}
runs:
  using: composite
  steps:
    - id: source
      if: inputs.wheel == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/cache-key"'
    # Restored and saved apart, since a cache is otherwise not saved by a job that fails, as a gate may.
    - id: cache
      if: inputs.wheel == ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/draftfit
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/action/install"'
    - if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/draftfit
        key: ${{ steps.source.outputs.key }}
    - id: compare
      if: inputs.base || inputs.candidate
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        CANDIDATE: ${{ inputs.candidate }}
        GATE: ${{ inputs.gate }}
        FLAGS: ${{ inputs.flags }}
        NAME: ${{ inputs.name }}
      run: '"$GITHUB_ACTION_PATH/action/compare"'
    - if: inputs.base || inputs.candidate
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.compare.outputs.artifact }}
        path: draftfit-report
        overwrite: true
    # The token of a pull request from a fork, or from Dependabot, cannot write.
    - if: >-
        (inputs.base || inputs.candidate) && inputs.comment == 'true' && github.actor != 'dependabot[bot]'
        && github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        NAME: ${{ inputs.name }}
        GH_REPO: ${{ github.repository }}
        PR: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/action/comment"'
    - if: (inputs.base || inputs.candidate) && !cancelled()
      shell: bash
      env:
        CODE: ${{ steps.compare.outputs.code }}
      run: '"$GITHUB_ACTION_PATH/action/gate"'
