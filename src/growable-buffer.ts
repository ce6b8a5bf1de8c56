/** Collects bytes in one buffer, so that memory use depends on their total size and not on the number of pieces. */
export class GrowableBuffer {
  private buffer: Buffer = Buffer.alloc(0);
  size = 0;

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.size);
  }

  add(piece: Buffer): void {
    if (this.size + piece.length > this.buffer.length) {
      const larger = Buffer.allocUnsafe(Math.max(this.size + piece.length, 2 * this.buffer.length));
      this.buffer.copy(larger, 0, 0, this.size);
      this.buffer = larger;
    }
    this.size += piece.copy(this.buffer, this.size);
  }

  /** Returns the bytes, and leaves the buffer empty. */
  take(): Buffer {
    const { bytes } = this;
    [this.buffer, this.size] = [Buffer.alloc(0), 0];
    return bytes;
  }
}
