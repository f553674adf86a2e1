// Draws docs/watch.svg from what a real watch prints on a pseudo-terminal.
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { demoSwitch, onTerminal, run } from '../test/support/cli.js';
import { inProject } from './project.js';

const COMMAND = 'swssctl watch PORT,VLAN,TACPLUS_SERVER --ignore-field alias,index,lanes';
const CHANGES = [
  'set PORT Ethernet0 mtu=1500',
  'set PORT Ethernet8 admin_status=up fec=rs',
  'set VLAN Vlan10 dhcp_servers@=198.51.100.1,198.51.100.2',
  'set VLAN Vlan30 vlanid=30',
  'set TACPLUS_SERVER 198.51.100.7 passkey=another',
  'del VLAN Vlan20',
];
const COLOURS = {
  31: '#ff7b72',
  32: '#7ee787',
  33: '#e3b341',
  35: '#d2a8ff',
  36: '#76e3ea',
  94: '#79c0ff',
  95: '#f0b0ff',
  96: '#b3f0ff',
};
const [CELL, LINE, MARGIN] = [8.4, 20, 16];

async function capture() {
  const cleanups = [];
  const scope = { teardown: (cleanup) => cleanups.push(cleanup) };
  try {
    const server = await demoSwitch(scope);
    const terminal = onTerminal(scope, server, `exec ${COMMAND} --count ${7 + CHANGES.length}`, {
      columns: 120,
    });
    await terminal.sees('Vlan20');
    for (const change of CHANGES) await sleep(700).then(() => run(scope, server, change.split(' ')));
    await terminal.done;
    return terminal;
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
}

/** Each word is placed at its column, so that the picture lines up in any font. */
function drawLine(line, y) {
  const style = { fill: undefined, weight: undefined };
  const words = [];
  let column = 0;
  for (const [i, part] of line.split(new RegExp(`${String.fromCharCode(27)}\\[(\\d+)m`)).entries()) {
    if (i % 2 === 1) {
      if (['1', '2', '22'].includes(part)) style.weight = part;
      else style.fill = COLOURS[part];
      continue;
    }
    for (const { 0: word, index } of part.matchAll(/\S+/g)) {
      const fill = style.fill ?? (style.weight === '2' ? '#8b949e' : '#e6edf3');
      const text = word.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
      const x = (MARGIN + (column + index) * CELL).toFixed(1);
      words.push(
        `<text x="${x}" y="${y}" fill="${fill}"${style.weight === '1' ? ' font-weight="bold"' : ''}>${text}</text>`,
      );
    }
    column += part.length;
  }
  return words.join('');
}

const terminal = await capture();
const lines = [`$ ${COMMAND}`, ...terminal.stdout.trimEnd().split('\r\n')];
const width =
  Math.ceil(Math.max(...terminal.screen.split('\n').map((line) => line.length)) * CELL) + 2 * MARGIN;
const height = lines.length * LINE + 2 * MARGIN;
const svg = [
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="DejaVu Sans Mono, Menlo, monospace" font-size="14">`,
  `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
  ...lines.map((line, i) => drawLine(line, MARGIN + 14 + i * LINE)),
  '</svg>\n',
];
writeFileSync(inProject('docs', 'watch.svg'), svg.join('\n'));
