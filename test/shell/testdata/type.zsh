# type.zsh LINES SHELL [ARG...] types each of the LINES into an interactive
# shell on a terminal, once its prompt "ready>" shows.
zmodload zsh/zpty || exit
lines=$1
shift
zpty shell "${(q)@}"
for line in "${(@f)lines}"; do
  zpty -r shell screen '*ready>*' || exit
  print -r -- "$screen"
  zpty -w -n shell "$line"$'\r'
  # The shell may draw its prompt again while it completes.
  zpty -r shell screen '*entered*' || exit
  print -r -- "$screen"
done
zpty -d shell
