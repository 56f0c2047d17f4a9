/** A place in the user's code with the calls that led there. Only the server can turn it into a position. */
export type Origin = number & { readonly brand: "Origin" };
