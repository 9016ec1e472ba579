# shellcheck shell=bash
# worldctl works out its own completions, and asks the daemon for the names in a world.
_worldctl() {
    mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -o nospace -F _worldctl worldctl
