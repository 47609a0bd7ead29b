# Submits in one job and waits in the next. A retried job finds the first one's task.
# Set the CI/CD variables MCPTASK_IMAGE (an image with a shell and mcptask),
# MCPTASK_SERVER (an HTTP server) and, masked, MCPTASK_TOKEN.
stages: [submit, wait]

default:
  image: $MCPTASK_IMAGE

variables:
  MCPTASK_STATE_DIR: $CI_PROJECT_DIR/.mcptask

submit:
  stage: submit
  script:
    - |
      mcptask call --as-task build target=app --key "build-$CI_PIPELINE_ID" >task.json
  # With several runners, the cache must be a distributed one.
  cache:
    key: mcptask-$CI_PIPELINE_ID
    paths: [.mcptask/journal] # not tokens/, which holds secrets
    when: always # a job that failed may have submitted all the same
  artifacts:
    paths: [task.json]

wait:
  stage: wait
  script:
    - |
      mcptask wait - --timeout 50m --jq .data <task.json
  # Waiting submits nothing, so it is always safe to do again.
  retry: 2
