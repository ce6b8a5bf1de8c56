/** `total` for `shop.Cart.total`. */
export function lastPart(dottedName: string): string {
  return dottedName.slice(dottedName.lastIndexOf(".") + 1);
}
