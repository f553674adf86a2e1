// The shell scripts at the two ends of a tunnel.
import { MAX_CONFIG_BYTES } from '../../../support/small-file.js';
import { shellWord } from '../../../support/wording.js';

/** Starts each reply, because a login script may print too. */
export const TAG = 'swssctl:';
/** Starts a line that asks about a path. */
export const INSPECT = '?';
/** Starts a line that sets how many seconds of silence end the session. */
export const ALLOW = '+';
export const SILENCE_SECONDS = 25;
const HEARTBEAT_SECONDS = 3;

// Paths arrive on its input, so no shell ever parses them, and it ends when we do. If its input goes silent, it
// ends its own sshd, which would otherwise keep our subscribers for minutes while Redis buffers for them.
const REMOTE_SCRIPT = [
  `printf "\\n${TAG}ready\\n"`,
  `limit=${SILENCE_SECONDS}`,
  'while line=$(timeout $limit sh -c "IFS= read -r line && printf %s \\"\\$line\\""); status=$?; [ $status = 0 ]',
  `do case $line in "${INSPECT}"*) ;; "${ALLOW}"*) limit=\${line#?}; continue;; *) continue;; esac`,
  'path=${line#?}',
  `printf ${TAG}`,
  'if [ ! -e "$path" ]; then echo absent',
  'elif [ -S "$path" ]; then if [ -w "$path" ]; then echo socket; else echo forbidden; fi',
  'elif [ ! -r "$path" ] || [ -d "$path" ]; then echo forbidden',
  `else printf "file "; head -c ${MAX_CONFIG_BYTES + 1} < "$path" | base64 | tr -d "\\n"; echo; fi`,
  'done',
  // OpenSSH has a process for each connection. Another kind of parent may serve other people too.
  'read -r parent < /proc/$PPID/comm',
  'case $status:$parent in 124:sshd*) kill $PPID;; esac',
].join('; ');

export const REMOTE_COMMAND = `sh -c ${shellWord(REMOTE_SCRIPT)}`;

// ssh must outlive Ctrl-C, Ctrl-Z and a hang-up, so that we can finish reading and close the remote subscriber.
// It ends with its input.
export const LAUNCHER = 'trap "" HUP INT TSTP; exec ssh "$@"';
export const SILENT_LAUNCHER = `export SSH_ASKPASS_REQUIRE=never; ${LAUNCHER}`;

// Passes our lines on to ssh, with heartbeats among them. It has a process group of its own, so it goes on while
// we are suspended, and removes the folder in $1 however we end.
export const KEEPER = `PATH=$PATH:/usr/bin:/bin; while sleep ${HEARTBEAT_SECONDS}; do echo; done & cat; rm -rf -- "$1"; kill 0`;
