# Bash completion for mcptask. In ~/.bashrc: eval "$(mcptask completion bash)"

_mcptask() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  # COMP_WORDS is also split at : and =, which are part of demo:jobs and --era=auto.
  # shellcheck disable=SC2162 # backslashes are to escape spaces here, as on the line
  read -a words <<<"$line"
  [[ $line == *[^\\][[:space:]] ]] && words+=("")
  local word=${words[${#words[@]} - 1]}
  local kept=${word%"${word##*[:=]}"} # bash replaces only what follows this

  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    [[ $candidate == :files ]] && return
    printf -v candidate %q "${candidate#"$kept"}"
    COMPREPLY+=("$candidate")
  done < <(mcptask __complete -- "${words[@]:1}" 2>/dev/null)
  compopt +o default 2>/dev/null
  return 0
}

complete -o default -F _mcptask mcptask
