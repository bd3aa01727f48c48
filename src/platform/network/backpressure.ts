import type { Socket } from "node:net";

/** The native side of a socket. That of a TLS socket has the underlying connection's as its parent. */
interface Handle {
  readonly _parent?: Handle;
  readStart(): number;
  readStop(): number;
}

/**
 * Makes the sender of a large body wait while its reader is behind. Call it once a TLS socket is connected.
 *
 * When such a socket is paused, Deno goes on reading from the network and keeps all of it in memory. It also misses
 * the end of the stream if that comes with the data that caused the pause. So the connection under the socket is
 * stopped in place of the socket.
 */
export function applyBackpressure(socket: Socket): void {
  const tls = (socket as { _handle?: Handle })._handle;
  const underlying = tls?._parent;
  if (!tls || !underlying?.readStop) return;
  const start = tls.readStart.bind(tls);
  let isStopped = false;
  tls.readStop = (): number => {
    isStopped = true;
    return underlying.readStop();
  };
  tls.readStart = (): number => {
    if (isStopped) underlying.readStart();
    isStopped = false;
    return start();
  };
}
