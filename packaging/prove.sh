#!/usr/bin/env bash
# Tries the Linux archive where there is no Python and no checkout: sudo packaging/prove.sh ARCHIVE [FOLDER]
# It makes a minimal Debian in FOLDER, or in build/debian, and needs debootstrap. The screenshot is FOLDER/tmp/window.xwd.
set -euo pipefail

archive=$(realpath "$1")
root=$(realpath -m "${2:-$(dirname "$0")/../build/debian}")
place="/opt/Zählung à deux"

# What any desktop has; and a screen, with tools to watch it that need none of the libraries that Unclump brings.
desktop=libegl1,libgl1,libglib2.0-0,libdbus-1-3,libfontconfig1,libx11-xcb1,fonts-dejavu-core,shared-mime-info
if [ ! -e "$root/home/user" ]; then
    mkdir -p "$root"
    debootstrap --variant=minbase --include="$desktop,desktop-file-utils,xvfb,x11-apps" bookworm "$root" >/dev/null
    chroot "$root" useradd --create-home user
fi
if compgen -G "$root/usr/bin/python*" >/dev/null; then echo "$root has a Python" >&2 && exit 1; fi

rm -rf "${root:?}$place" "$root/home/user/.cache" "$root/home/user/.local" "$root/tmp/.X9-lock"
mkdir -p "$root$place"
chmod 1777 "$root/dev/shm"
tar -xf "$archive" -C "$root$place"
chmod -R a-w "$root$place"

cat >"$root/tmp/try.sh" <<'SCRIPT'
set -eu
cd
unclump=$1/unclump/unclump
Xvfb :9 -screen 0 1366x768x24 -nolisten tcp 2>/dev/null &
export DISPLAY=:9
"$unclump" selftest
"$unclump" demo 2>again.txt
if grep Preparing again.txt; then echo "It compiled twice" >&2 && exit 1; fi

"$1/unclump/install.sh"
desktop-file-validate .local/share/applications/unclump.desktop
grep -q x-unclump-project=unclump.desktop .local/share/applications/mimeinfo.cache
grep -q '\*.unclump-project' .local/share/mime/globs2
(timeout 6 .local/bin/unclump unclump-demo/coins.png || [ $? = 124 ]) &
start=$(date +%s%N)
until xwd -silent -name Unclump >/dev/null 2>&1; do kill -0 $! && sleep 0.02; done
echo "The window opened in $((($(date +%s%N) - start) / 1000000)) ms."
sleep 3 && xwd -silent -root -out /tmp/window.xwd
wait $!
.local/lib/unclump/install.sh --uninstall
if find .local .cache -ipath '*unclump*' ! -path '.local/share/unclump*' | grep .; then exit 1; fi
SCRIPT
# In namespaces of its own, so that it has no network and nothing outlives it.
unshare --fork --pid --net --mount-proc="$root/proc" chroot --userspec=user:user "$root" \
    /usr/bin/env -i HOME=/home/user PATH=/usr/bin:/bin LANG=C.UTF-8 /bin/sh /tmp/try.sh "$place"
echo "The archive works."
