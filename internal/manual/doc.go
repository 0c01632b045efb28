// Package manual has only tests, which hold the README and the pages under docs
// to the product: their workflows validate, their scenarios pass, their links
// lead somewhere, and the README's example runs.
//
// A YAML block with a top-level "nodes" is a whole workflow. One that starts
// with a comment such as "# refund.test.yaml" is a file that the reader saves,
// and the scenarios among a page's files are played.
package manual
