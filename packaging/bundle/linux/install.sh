#!/bin/sh
# Installs Crucible for this user alone. With --remove, takes it away again. Workspaces stay.
set -eu

here=$(cd "$(dirname "$0")" && pwd -P)
app=$HOME/.local/lib/crucible
bin=$HOME/.local/bin
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/crucible.desktop
file_type=$data/mime/packages/crucible.xml
icon=$data/icons/hicolor/scalable/apps/crucible.svg

refuse() {
    printf '%s\n' "$1" >&2
    exit 2
}

programs() {
    for program in "$1"/crucible*; do
        if [ -x "$program" ] && [ "${program##*/}" != crucible-child ]; then
            echo "${program##*/}"
        fi
    done
}

is_ours() {
    [ "$(readlink "$bin/$1")" = "$app/$1" ]
}

remove() {
    for name in $(programs "$app"); do
        if is_ours "$name"; then rm "$bin/$name"; fi
    done
    rm -rf "$app"
    rm -f "$entry" "$file_type" "$icon"
}

install() {
    case $app in
        *[\"\`\$\\%]*) refuse "A menu entry cannot name $app. Run Crucible from $here." ;;
    esac
    for name in $(programs "$here"); do
        if [ -e "$bin/$name" ] && ! is_ours "$name"; then
            refuse "$bin/$name belongs to another installation. Remove it, and try again."
        fi
    done
    mkdir -p "${app%/*}" "$bin" "${entry%/*}" "${file_type%/*}" "${icon%/*}"
    # Copied first, so that a full disk leaves an earlier installation whole.
    draft=$(mktemp -d "$app.XXXXXX")
    trap 'rm -rf "$draft"' EXIT
    cp -RP "$here/." "$draft"
    remove
    mv "$draft" "$app"
    for name in $(programs "$app"); do ln -sf "$app/$name" "$bin/$name"; done
    cp "$app/crucible.xml" "$file_type"
    cp "$app/crucible.svg" "$icon"
    # A desktop session's PATH may lack ~/.local/bin. xdg-open cannot read quotes, so few get them.
    case $app in
        *[!A-Za-z0-9/._-]*) window="\"$app/crucible-desktop\"" ;;
        *) window=$app/crucible-desktop ;;
    esac
    {
        grep -v '^Exec=' "$app/crucible.desktop"
        printf 'Exec=%s %%f\n' "$window"
    } >"$entry"
}

case $* in
    "") install; outcome="Crucible is in your menu, and its commands are in $bin." ;;
    --remove) remove; outcome="Crucible is removed. Your workspaces and keys are where they were." ;;
    *) refuse "usage: install.sh [--remove]" ;;
esac
cd /
{ update-mime-database "$data/mime" && update-desktop-database "$data/applications"; } ||
    echo "For .crucible files to open in Crucible, install shared-mime-info and desktop-file-utils." >&2
printf '%s\n' "$outcome"
