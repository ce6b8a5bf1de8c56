export const STDOUT = 1;
const HEADER_BYTES = 8;

/** Undoes the framing that Docker uses without a TTY: a stream number, three zero bytes, a length, the bytes. */
export async function* demultiplex(chunks: AsyncIterable<Buffer>): AsyncGenerator<[stream: number, bytes: Buffer]> {
  let header: Buffer = Buffer.alloc(0);
  let stream = 0;
  let remaining = 0;
  for await (let chunk of chunks) {
    while (chunk.length > 0) {
      const taken = chunk.subarray(0, remaining || HEADER_BYTES - header.length);
      chunk = chunk.subarray(taken.length);
      if (remaining > 0) {
        remaining -= taken.length;
        yield [stream, taken];
        continue;
      }
      header = Buffer.concat([header, taken]);
      if (header.length === HEADER_BYTES) {
        [stream, remaining, header] = [header.readUInt8(0), header.readUInt32BE(4), Buffer.alloc(0)];
      }
    }
  }
}
