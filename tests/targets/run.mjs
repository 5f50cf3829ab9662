// Runs the WebAssembly build of this program: node run.mjs FILE.wasm
import { readFileSync } from "node:fs";

const print = (start, length) => console.log(Buffer.from(instance.exports.memory.buffer, start, length).toString());
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { host: { print } });
process.exitCode = instance.exports.main();
