# Bash completion for mcptask. In ~/.bashrc: eval "$(mcptask completion bash)"

# Sets words to the unquoted words of $1, and quote to a quote that is left open.
# COMP_WORDS keeps quotes, and is split at the : and = of demo:jobs and --era=auto.
_mcptask_split() {
  local text=$1 word='' char
  words=() quote=''
  while [[ $text ]]; do
    char=${text:0:1} text=${text:1}
    case $quote$char in
    \\ | \"\\) word+=${text:0:1} text=${text:1} ;;
    \' | \") quote=$char ;;
    \'\' | \"\") quote='' ;;
    [[:space:]]) [[ $word ]] && words+=("$word") && word='' ;;
    *) word+=$char ;;
    esac
  done
  words+=("$word")
}

_mcptask() {
  local line=${COMP_LINE:0:COMP_POINT} words quote kept candidate
  _mcptask_split "${line%"$2"}" # bash replaces only $2, which may be the end of a word
  kept=${words[${#words[@]} - 1]}
  _mcptask_split "$line"

  COMPREPLY=()
  while IFS=$'\t' read -r candidate _; do
    [[ $candidate == :files ]] && return
    [[ $candidate == *= ]] && compopt -o nospace 2>/dev/null # its value comes next
    candidate=${candidate#"$kept"}
    # An id is the server's text, so nothing in it may reach the line unquoted.
    if [[ ! $quote ]]; then
      printf -v candidate %q "$candidate"
    elif [[ $candidate == *[\'\"\$\`\\!]* ]]; then
      # Step out of the quotes. Readline keeps one of each pair, as its own.
      printf -v candidate %s%q%s "$quote$quote" "$candidate" "$quote$quote"
    fi
    COMPREPLY+=("$candidate")
  done < <(mcptask __complete -- "${words[@]:1}" 2>/dev/null)
  compopt +o default 2>/dev/null
  return 0
}

complete -o default -F _mcptask mcptask
