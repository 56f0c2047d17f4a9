/** Every node that `root` reaches, once, each after its inputs. It loops, so depth is no limit. */
export function postOrder<Node extends object>(root: Node, inputsOf: (node: Node) => readonly Node[]): Node[] {
  const ordered: Node[] = [];
  const seen = new Set<Node>();
  const entered: Node[] = [];
  // `undefined` stands beneath a node's inputs, and marks that they are done.
  const pending: (Node | undefined)[] = [root];
  while (pending.length > 0) {
    const node = pending.pop();
    if (!node) ordered.push(entered.pop() as Node);
    if (!node || seen.has(node)) continue;
    seen.add(node);
    entered.push(node);
    pending.push(undefined);
    const inputs = inputsOf(node);
    for (let index = inputs.length - 1; index >= 0; index--) pending.push(inputs[index]);
  }
  return ordered;
}
