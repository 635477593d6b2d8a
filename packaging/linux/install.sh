#!/bin/sh
# Installs Unclump for this user, with no root. With --uninstall, removes it again; projects and preferences stay.
set -eu

here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$HOME/.local/lib/unclump
command=$HOME/.local/bin/unclump
entry=$data/applications/unclump.desktop
kind=$data/mime/packages/unclump.xml
icon=$data/icons/hicolor/512x512/apps/unclump.png

# The command is left alone if it is another's, such as pip's.
is_ours() { [ "$(readlink "$command")" = "$program/unclump" ]; }

install() {
    [ -f "$here/unclump" ] || { echo "Run the install.sh that lies beside the program." >&2 && exit 1; }
    mkdir -p "${program%/*}" "${command%/*}" "${entry%/*}" "${kind%/*}" "${icon%/*}"
    rm -rf "$program.new"
    cp -RP "$here" "$program.new"
    chmod -R u+w "$program.new"
    rm -rf "$program"
    mv "$program.new" "$program"
    cat "$program/unclump.xml" >"$kind"
    cat "$program/unclump.png" >"$icon"
    # A desktop entry quotes these characters within an argument, and then doubles every backslash.
    quoted=$(printf %s "$program/unclump" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
    { grep -v '^Exec=' "$program/unclump.desktop" && printf 'Exec="%s" %%F\n' "$quoted"; } >"$entry"
    if [ -e "$command" ] && ! is_ours; then
        echo "$command is another program's, so the command is $program/unclump"
    else
        ln -sf "$program/unclump" "$command"
    fi
    echo "Unclump is in your applications menu. To remove it: '$program/install.sh' --uninstall"
}

uninstall() {
    if is_ours; then rm "$command"; fi
    rm -rf "$program" "$entry" "$kind" "$icon" "${XDG_CACHE_HOME:-$HOME/.cache}/unclump"
    echo "Unclump is removed. Your preferences and unnamed projects, if any, are still in $data/unclump"
}

case "$*" in
"") install ;;
--uninstall) uninstall ;;
*) echo "Usage: $0 [--uninstall]" >&2 && exit 2 ;;
esac
update-mime-database "$data/mime" >/dev/null 2>&1 || true
update-desktop-database "$data/applications" >/dev/null 2>&1 || true
