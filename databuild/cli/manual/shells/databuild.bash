# shellcheck shell=bash
# Bash completion. The program lists the words itself, so they are never out of date.
_databuild() {
  local program=${1/#\~\//$HOME/}
  mapfile -t COMPREPLY < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
}
complete -o default -F _databuild databuild
